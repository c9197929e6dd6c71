/* The part of NVML's binary interface that gputap uses. */
#ifndef PROBES_NVIDIA_NVML_ABI_H
#define PROBES_NVIDIA_NVML_ABI_H

#include <stdint.h>

#define NVML_LIBRARY "libnvidia-ml.so.1"

enum nvml_status {
	NVML_SUCCESS = 0,
	NVML_UNINITIALIZED = 1,
	NVML_NOT_SUPPORTED = 3,
	NVML_NO_PERMISSION = 4,
	NVML_NOT_FOUND = 6,
	NVML_INSUFFICIENT_SIZE = 7,
	NVML_DRIVER_NOT_LOADED = 9,
	NVML_TIMEOUT = 10,
	NVML_LIBRARY_NOT_FOUND = 12,
	NVML_FUNCTION_NOT_FOUND = 13,
	NVML_GPU_IS_LOST = 15,
	NVML_RESET_REQUIRED = 16,
	NVML_BLOCKED_BY_SYSTEM = 17,
	NVML_VERSION_MISMATCH = 18,
	NVML_NO_DATA = 21,
	NVML_UNKNOWN = 999,
};

enum nvml_clock {
	NVML_CLOCK_GRAPHICS = 0,
	NVML_CLOCK_MEMORY = 2,
	NVML_CLOCK_VIDEO = 3,
};

/* Why the clocks are below their maximum. Bit 0 says only that the GPU is idle. */
enum nvml_clock_reason {
	NVML_REASON_APPLICATION_CLOCKS = 0x2,
	NVML_REASON_POWER_CAP = 0x4,
	NVML_REASON_HARDWARE = 0x8,
	NVML_REASON_SYNC_BOOST = 0x10,
	NVML_REASON_SOFTWARE_THERMAL = 0x20,
	NVML_REASON_HARDWARE_THERMAL = 0x40,
	NVML_REASON_POWER_BRAKE = 0x80,
	NVML_REASON_DISPLAY_CLOCK = 0x100,
};

enum nvml_field_id {
	NVML_FIELD_MEMORY_TEMPERATURE = 82,
	NVML_FIELD_INSTANT_POWER = 186,
};

enum nvml_value_type {
	NVML_VALUE_DOUBLE,
	NVML_VALUE_U32,
	NVML_VALUE_ULONG,
	NVML_VALUE_U64,
	NVML_VALUE_I64,
	NVML_VALUE_I32,
	NVML_VALUE_U16,
};

#define NVML_NAME_SIZE 96
#define NVML_SENSOR_GPU 0
#define NVML_PCIE_TRANSMIT 0
#define NVML_PCIE_RECEIVE 1
#define NVML_ECC_CORRECTED 0
#define NVML_ECC_UNCORRECTED 1
#define NVML_ECC_SINCE_LOAD 0
#define NVML_EVENT_XID UINT64_C(0x8)
#define NVML_UNKNOWN_PERFORMANCE_STATE 32
#define NVML_MEMORY_V2 ((uint32_t)sizeof(struct nvml_memory_v2) | 2U << 24)
#define NVML_GPM_VERSION 1
#define NVML_GPM_DRAM_METRIC 10
/* The library's own array has grown from 98 to 333 entries under one version number. */
#define NVML_GPM_METRIC_SLOTS 1024

struct nvml_device;
struct nvml_event_set;
struct nvml_gpm_sample;

struct nvml_utilization {
	uint32_t gpu_percent;
	uint32_t memory_percent;
};

struct nvml_memory {
	uint64_t total, free, used; /* used includes what the driver reserves */
};

struct nvml_memory_v2 {
	uint32_t version;
	uint64_t total, reserved, free, used;
};

struct nvml_field {
	uint32_t id;
	uint32_t scope;
	int64_t time_us;
	int64_t latency_us;
	enum nvml_value_type type;
	enum nvml_status status;
	union {
		double f64;
		uint32_t u32;
		unsigned long ulong;
		uint64_t u64;
		int64_t i64;
		int32_t i32;
		uint16_t u16;
	} value;
};

struct nvml_process {
	uint32_t pid;
	uint64_t bytes;
	uint32_t gpu_instance;
	uint32_t compute_instance;
};

struct nvml_process_use {
	uint32_t pid;
	uint64_t time_us; /* since 1970 */
	uint32_t gpu_percent, memory_percent, encoder_percent, decoder_percent;
};

struct nvml_event {
	struct nvml_device *device;
	uint64_t type;
	uint64_t data; /* the Xid */
	uint32_t gpu_instance;
	uint32_t compute_instance;
};

struct nvml_gpm_support {
	uint32_t version;
	uint32_t is_supported;
};

struct nvml_gpm_metric {
	uint32_t id;
	enum nvml_status status;
	double value;
	char *names[3];
};

struct nvml_gpm_request {
	uint32_t version;
	uint32_t count;
	struct nvml_gpm_sample *older;
	struct nvml_gpm_sample *newer;
	struct nvml_gpm_metric metrics[NVML_GPM_METRIC_SLOTS];
};

/* Each function's name after "nvml", and its parameters. All return enum nvml_status. */
/* clang-format off */
#define NVML_FUNCTIONS(X) \
	X(Init_v2, void) \
	X(Shutdown, void) \
	X(SystemGetDriverVersion, char *version, uint32_t size) \
	X(DeviceGetCount_v2, uint32_t *count) \
	X(DeviceGetHandleByIndex_v2, uint32_t index, struct nvml_device **) \
	X(DeviceGetHandleByPciBusId_v2, const char *bus_id, struct nvml_device **) \
	X(DeviceGetMinorNumber, struct nvml_device *, uint32_t *minor) \
	X(DeviceGetName, struct nvml_device *, char *name, uint32_t size) \
	X(DeviceGetUUID, struct nvml_device *, char *uuid, uint32_t size) \
	X(DeviceGetMigMode, struct nvml_device *, uint32_t *is_on, uint32_t *will_be_on) \
	X(DeviceGetMaxMigDeviceCount, struct nvml_device *, uint32_t *count) \
	X(DeviceGetMigDeviceHandleByIndex, struct nvml_device *, uint32_t, struct nvml_device **) \
	X(DeviceGetGpuInstanceId, struct nvml_device *, uint32_t *id) \
	X(DeviceGetUtilizationRates, struct nvml_device *, struct nvml_utilization *) \
	X(DeviceGetClockInfo, struct nvml_device *, enum nvml_clock, uint32_t *mhz) \
	X(DeviceGetMemoryInfo, struct nvml_device *, struct nvml_memory *) \
	X(DeviceGetMemoryInfo_v2, struct nvml_device *, struct nvml_memory_v2 *) \
	X(DeviceGetPowerUsage, struct nvml_device *, uint32_t *mw) \
	X(DeviceGetEnforcedPowerLimit, struct nvml_device *, uint32_t *mw) \
	X(DeviceGetPowerManagementLimitConstraints, struct nvml_device *, uint32_t *lowest_mw, \
	  uint32_t *highest_mw) \
	X(DeviceGetTotalEnergyConsumption, struct nvml_device *, uint64_t *mj) \
	X(DeviceGetTemperature, struct nvml_device *, uint32_t sensor, uint32_t *celsius) \
	X(DeviceGetFanSpeed, struct nvml_device *, uint32_t *percent) \
	X(DeviceGetPerformanceState, struct nvml_device *, uint32_t *state) \
	X(DeviceGetCurrentClocksEventReasons, struct nvml_device *, uint64_t *reasons) \
	X(DeviceGetCurrentClocksThrottleReasons, struct nvml_device *, uint64_t *reasons) \
	X(DeviceGetEncoderUtilization, struct nvml_device *, uint32_t *percent, uint32_t *us) \
	X(DeviceGetDecoderUtilization, struct nvml_device *, uint32_t *percent, uint32_t *us) \
	X(DeviceGetJpgUtilization, struct nvml_device *, uint32_t *percent, uint32_t *us) \
	X(DeviceGetOfaUtilization, struct nvml_device *, uint32_t *percent, uint32_t *us) \
	X(DeviceGetCurrPcieLinkGeneration, struct nvml_device *, uint32_t *generation) \
	X(DeviceGetCurrPcieLinkWidth, struct nvml_device *, uint32_t *lanes) \
	X(DeviceGetPcieThroughput, struct nvml_device *, uint32_t direction, uint32_t *kb_per_s) \
	X(DeviceGetFieldValues, struct nvml_device *, int count, struct nvml_field *) \
	X(DeviceGetComputeRunningProcesses_v2, NVML_PROCESS_LIST) \
	X(DeviceGetComputeRunningProcesses_v3, NVML_PROCESS_LIST) \
	X(DeviceGetGraphicsRunningProcesses_v2, NVML_PROCESS_LIST) \
	X(DeviceGetGraphicsRunningProcesses_v3, NVML_PROCESS_LIST) \
	X(DeviceGetMPSComputeRunningProcesses_v2, NVML_PROCESS_LIST) \
	X(DeviceGetMPSComputeRunningProcesses_v3, NVML_PROCESS_LIST) \
	X(DeviceGetProcessUtilization, struct nvml_device *, struct nvml_process_use *, \
	  uint32_t *count, uint64_t since_us) \
	X(DeviceGetTotalEccErrors, struct nvml_device *, uint32_t kind, uint32_t since, \
	  uint64_t *count) \
	X(DeviceGetRemappedRows, struct nvml_device *, uint32_t *corrected, uint32_t *uncorrected, \
	  uint32_t *is_pending, uint32_t *has_failed) \
	X(DeviceGetSupportedEventTypes, struct nvml_device *, uint64_t *types) \
	X(DeviceRegisterEvents, struct nvml_device *, uint64_t types, struct nvml_event_set *) \
	X(EventSetCreate, struct nvml_event_set **) \
	X(EventSetWait_v2, struct nvml_event_set *, struct nvml_event *, uint32_t timeout_ms) \
	X(EventSetFree, struct nvml_event_set *) \
	X(GpmQueryDeviceSupport, struct nvml_device *, struct nvml_gpm_support *) \
	X(GpmSampleAlloc, struct nvml_gpm_sample **) \
	X(GpmSampleFree, struct nvml_gpm_sample *) \
	X(GpmSampleGet, struct nvml_device *, struct nvml_gpm_sample *) \
	X(GpmMigSampleGet, struct nvml_device *, uint32_t instance, struct nvml_gpm_sample *) \
	X(GpmMetricsGet, struct nvml_gpm_request *)

#define NVML_PROCESS_LIST struct nvml_device *, uint32_t *count, struct nvml_process *
/* clang-format on */

#endif
