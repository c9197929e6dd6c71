/* What nvidia-smi shows for a device. */
#include <math.h>

#include "base/clock.h"
#include "probes/nvidia/queries.h"
#include "probes/nvidia/sources.h"

/* The driver refreshes a page that it shares with NVML this often, and most queries read that. */
#define TELEMETRY_PERIOD_NS (100 * NS_PER_MS)
/* Other queries hold the driver's lock for up to 5 ms, during which a game cannot submit. */
#define SLOW_PERIOD_NS NS_PER_S
/* Memory errors are rare, and their counts lose nothing by waiting. */
#define HEALTH_PERIOD_NS (5 * NS_PER_S)

#define QUERY(call, name, ...) NVML_CALL((call)->nvml, name, (call)->device, __VA_ARGS__)

static double from_u32(uint32_t value)
{
	return value == UINT32_MAX ? NAN : (double)value;
}

static double from_u64(uint64_t value)
{
	return value == UINT64_MAX ? NAN : (double)value;
}

/* Defines a query whose NVML function puts one 32-bit result in `value`. */
#define SIMPLE_QUERY(function, ...) \
	static enum nvml_status function(struct query_call *call) \
	{ \
		uint32_t value = UINT32_MAX; \
		enum nvml_status status = QUERY(call, __VA_ARGS__); \
		call->values[0] = from_u32(value); \
		return status; \
	}

#define UNUSED_RESULT (&(uint32_t){ 0 })

SIMPLE_QUERY(read_clock, DeviceGetClockInfo, call->argument, &value)
SIMPLE_QUERY(read_power, DeviceGetPowerUsage, &value)
SIMPLE_QUERY(read_power_limit, DeviceGetEnforcedPowerLimit, &value)
SIMPLE_QUERY(read_temperature, DeviceGetTemperature, NVML_SENSOR_GPU, &value)
SIMPLE_QUERY(read_fan, DeviceGetFanSpeed, &value)
SIMPLE_QUERY(read_encoder, DeviceGetEncoderUtilization, &value, UNUSED_RESULT)
SIMPLE_QUERY(read_decoder, DeviceGetDecoderUtilization, &value, UNUSED_RESULT)
SIMPLE_QUERY(read_jpeg, DeviceGetJpgUtilization, &value, UNUSED_RESULT)
SIMPLE_QUERY(read_optical_flow, DeviceGetOfaUtilization, &value, UNUSED_RESULT)
SIMPLE_QUERY(read_link_generation, DeviceGetCurrPcieLinkGeneration, &value)
SIMPLE_QUERY(read_link_width, DeviceGetCurrPcieLinkWidth, &value)
SIMPLE_QUERY(read_link_traffic, DeviceGetPcieThroughput, call->argument, &value)

static enum nvml_status read_utilization(struct query_call *call)
{
	struct nvml_utilization use = { UINT32_MAX, UINT32_MAX };
	enum nvml_status status = QUERY(call, DeviceGetUtilizationRates, &use);
	call->values[0] = from_u32(use.gpu_percent);
	call->values[1] = from_u32(use.memory_percent);
	return status;
}

static enum nvml_status read_memory(struct query_call *call)
{
	struct nvml_memory_v2 memory = { .version = NVML_MEMORY_V2 };
	enum nvml_status status = QUERY(call, DeviceGetMemoryInfo_v2, &memory);
	if (status == NVML_FUNCTION_NOT_FOUND) {
		struct nvml_memory old = { 0 };
		status = QUERY(call, DeviceGetMemoryInfo, &old);
		memory = (struct nvml_memory_v2){ .used = old.used, .free = old.free };
	}
	call->values[0] = from_u64(memory.used);
	call->values[1] = from_u64(memory.free);
	return status;
}

static enum nvml_status read_energy(struct query_call *call)
{
	uint64_t mj = UINT64_MAX;
	enum nvml_status status = QUERY(call, DeviceGetTotalEnergyConsumption, &mj);
	call->values[0] = from_u64(mj);
	return status;
}

static enum nvml_status read_ecc_errors(struct query_call *call)
{
	uint64_t count = UINT64_MAX;
	enum nvml_status status =
		QUERY(call, DeviceGetTotalEccErrors, call->argument, NVML_ECC_SINCE_LOAD, &count);
	call->values[0] = from_u64(count);
	return status;
}

static enum nvml_status read_remapped_rows(struct query_call *call)
{
	uint32_t rows[] = { UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX };
	enum nvml_status status =
		QUERY(call, DeviceGetRemappedRows, &rows[0], &rows[1], &rows[2], &rows[3]);
	for (size_t i = 0; i < ARRAY_LEN(rows); i++)
		call->values[i] = from_u32(rows[i]);
	return status;
}

static enum nvml_status read_performance_state(struct query_call *call)
{
	uint32_t state = NVML_UNKNOWN_PERFORMANCE_STATE;
	enum nvml_status status = QUERY(call, DeviceGetPerformanceState, &state);
	if (state < NVML_UNKNOWN_PERFORMANCE_STATE)
		call->values[0] = state;
	return status;
}

static enum nvml_status read_throttling(struct query_call *call)
{
	static const uint64_t masks[QUERY_MAX_VALUES] = {
		NVML_REASON_SOFTWARE_THERMAL | NVML_REASON_HARDWARE_THERMAL,
		NVML_REASON_POWER_CAP | NVML_REASON_POWER_BRAKE,
		NVML_REASON_HARDWARE,
		NVML_REASON_APPLICATION_CLOCKS | NVML_REASON_SYNC_BOOST | NVML_REASON_DISPLAY_CLOCK,
	};
	uint64_t reasons = UINT64_MAX;
	enum nvml_status status = QUERY(call, DeviceGetCurrentClocksEventReasons, &reasons);
	if (status == NVML_FUNCTION_NOT_FOUND)
		status = QUERY(call, DeviceGetCurrentClocksThrottleReasons, &reasons);
	for (size_t i = 0; i < ARRAY_LEN(masks) && reasons != UINT64_MAX; i++)
		call->values[i] = (reasons & masks[i]) != 0;
	return status;
}

static double field_value(const struct nvml_field *field)
{
	switch (field->type) {
	case NVML_VALUE_DOUBLE:
		return field->value.f64;
	case NVML_VALUE_U32:
		return from_u32(field->value.u32);
	case NVML_VALUE_ULONG:
		return from_u64(field->value.ulong);
	case NVML_VALUE_U64:
		return from_u64(field->value.u64);
	case NVML_VALUE_I64:
		return (double)field->value.i64;
	case NVML_VALUE_I32:
		return field->value.i32;
	case NVML_VALUE_U16:
		return field->value.u16;
	}
	return NAN;
}

/* Our fields are sensors, and one that is not fitted can read 0. */
static enum nvml_status read_field(struct query_call *call)
{
	struct nvml_field field = { .id = call->argument };
	enum nvml_status status = QUERY(call, DeviceGetFieldValues, 1, &field);
	if (field_value(&field) != 0)
		call->values[0] = field_value(&field);
	return status == NVML_SUCCESS ? field.status : status;
}

/* clang-format off */
#define MEMORY_QUERY { "memory use", read_memory, 0, QUERY_UNIVERSAL, { "used", "free" } }

static const struct query queries[] = {
	{ "utilisation", read_utilization, 0, QUERY_UNIVERSAL | QUERY_SIGNALS_WORK,
	  { "busy", "memory_busy" } },
	{ "graphics clock", read_clock, NVML_CLOCK_GRAPHICS, QUERY_UNIVERSAL, { "graphics_mhz" } },
	{ "memory clock", read_clock, NVML_CLOCK_MEMORY, QUERY_UNIVERSAL, { "memory_mhz" } },
	{ "video clock", read_clock, NVML_CLOCK_VIDEO, QUERY_UNIVERSAL, { "video_mhz" } },
	MEMORY_QUERY,
	{ "power", read_power, 0, QUERY_UNIVERSAL, { "power_mw" } },
	{ "instant power", read_field, NVML_FIELD_INSTANT_POWER, QUERY_OPTIONAL, { "instant_mw" } },
	{ "power limit", read_power_limit, 0, QUERY_UNIVERSAL, { "limit_mw" } },
	{ "temperature", read_temperature, 0, QUERY_UNIVERSAL, { "core_c" } },
	{ "memory temperature", read_field, NVML_FIELD_MEMORY_TEMPERATURE, QUERY_OPTIONAL,
	  { "memory_c" } },
	{ "throttle reasons", read_throttling, 0, QUERY_UNIVERSAL,
	  { "too_hot", "power_capped", "slowed", "clocks_set" } },
	{ "performance state", read_performance_state, 0, QUERY_UNIVERSAL, { "p_state" } },
	{ "encoder use", read_encoder, 0, QUERY_UNIVERSAL | QUERY_SIGNALS_WORK, { "encoder" } },
	{ "decoder use", read_decoder, 0, QUERY_UNIVERSAL | QUERY_SIGNALS_WORK, { "decoder" } },
	{ "JPEG use", read_jpeg, 0, QUERY_SIGNALS_WORK, { "jpeg" } },
	{ "optical flow use", read_optical_flow, 0, QUERY_SIGNALS_WORK, { "optical_flow" } },
};

static const struct query slow_queries[] = {
	{ "fan speed", read_fan, 0, QUERY_OPTIONAL, { "fan" } },
	{ "energy", read_energy, 0, QUERY_OPTIONAL, { "energy_mj" } },
	{ "PCIe generation", read_link_generation, 0, QUERY_UNIVERSAL, { "generation" } },
	{ "PCIe width", read_link_width, 0, QUERY_UNIVERSAL, { "lanes" } },
	{ "PCIe traffic", read_link_traffic, NVML_PCIE_TRANSMIT, QUERY_UNTRIED, { "sent_kb" } },
	{ "PCIe traffic", read_link_traffic, NVML_PCIE_RECEIVE, QUERY_UNTRIED, { "received_kb" } },
};

static const struct query health_queries[] = {
	{ "ECC errors", read_ecc_errors, NVML_ECC_CORRECTED, QUERY_OPTIONAL, { "corrected" } },
	{ "ECC errors", read_ecc_errors, NVML_ECC_UNCORRECTED, QUERY_OPTIONAL, { "uncorrected" } },
	{ "remapped rows", read_remapped_rows, 0, QUERY_OPTIONAL,
	  { "corrected_rows", "uncorrected_rows", "is_pending", "has_failed" } },
};

static const struct query instance_queries[] = { MEMORY_QUERY };

static const struct counter_spec counters[] = {
	{ NAME_BUSY, "Share of time in which any work ran, even on one SM. The driver's window is "
	  "1/6 s to 1 s.",
	  UNIT_PERCENT, GROUP_SYSTEM, "busy", COUNTER_DEFAULT },
	{ NAME_MEMORY_BUSY, "Share of time in which memory was read or written; not its fullness.",
	  UNIT_PERCENT, GROUP_MEMORY, "memory_busy", COUNTER_DEFAULT },
	{ NAME_FREQUENCY, "The graphics clock.",
	  UNIT_HERTZ, GROUP_SYSTEM, "graphics_mhz * 1e6", COUNTER_DEFAULT },
	{ NAME_MEMORY_FREQUENCY, "The memory clock.",
	  UNIT_HERTZ, GROUP_MEMORY, "memory_mhz * 1e6", COUNTER_DEFAULT },
	{ "Video frequency", "The clock of the video encoders and decoders.",
	  UNIT_HERTZ, GROUP_SYSTEM, "video_mhz * 1e6", COUNTER_ON_REQUEST },
	{ NAME_MEMORY, "Video memory in use, as nvidia-smi counts it.",
	  UNIT_BYTE, GROUP_MEMORY, "used", COUNTER_DEFAULT },
	{ "Free memory", "Video memory that is neither in use nor reserved by the driver.",
	  UNIT_BYTE, GROUP_MEMORY, "free", COUNTER_ON_REQUEST },
	{ NAME_POWER, "Power that the board draws; from Ampere on, averaged over the last second.",
	  UNIT_WATT, GROUP_SYSTEM, "power_mw / 1000", COUNTER_DEFAULT },
	{ "GPU instant power", "The power sensor's latest reading, without the averaging.",
	  UNIT_WATT, GROUP_SYSTEM, "instant_mw / 1000", COUNTER_DEFAULT },
	{ NAME_POWER_LIMIT, "The power cap in force.",
	  UNIT_WATT, GROUP_SYSTEM, "limit_mw / 1000", COUNTER_DEFAULT },
	{ NAME_TEMPERATURE, "Temperature of the chip.",
	  UNIT_CELSIUS, GROUP_SYSTEM, "core_c", COUNTER_DEFAULT },
	{ "Memory temperature", "Temperature of the video memory.",
	  UNIT_CELSIUS, GROUP_MEMORY, "memory_c", COUNTER_DEFAULT },
	{ NAME_THERMAL_THROTTLING, "100 while heat holds the clocks down.",
	  UNIT_PERCENT, GROUP_SYSTEM, "100 * too_hot", COUNTER_DEFAULT },
	{ NAME_POWER_THROTTLING, "100 while the power cap or power brake holds the clocks down.",
	  UNIT_PERCENT, GROUP_SYSTEM, "100 * power_capped", COUNTER_DEFAULT },
	{ "Hardware slowdown", "100 while hardware protection cuts the clocks by half or more.",
	  UNIT_PERCENT, GROUP_SYSTEM, "100 * slowed", COUNTER_DEFAULT },
	{ "Clocks held by setting", "100 while application clocks, sync boost or the display's "
	  "clock hold the clocks down.",
	  UNIT_PERCENT, GROUP_SYSTEM, "100 * clocks_set", COUNTER_ON_REQUEST },
	{ "Performance state", "The P-state, from 0, the fastest, to 15.",
	  UNIT_NONE, GROUP_SYSTEM, "p_state", COUNTER_ON_REQUEST },
	{ NAME_ENCODER_BUSY, "Use of the NVENC engines.",
	  UNIT_PERCENT, GROUP_SYSTEM, "encoder", COUNTER_DEFAULT },
	{ NAME_DECODER_BUSY, "Use of the NVDEC engines.",
	  UNIT_PERCENT, GROUP_SYSTEM, "decoder", COUNTER_DEFAULT },
	{ "JPEG decoder busy", "Use of the NVJPG engines.",
	  UNIT_PERCENT, GROUP_SYSTEM, "jpeg", COUNTER_ON_REQUEST },
	{ "Optical flow busy", "Use of the optical flow accelerator.",
	  UNIT_PERCENT, GROUP_SYSTEM, "optical_flow", COUNTER_ON_REQUEST },
};

static const struct counter_spec slow_counters[] = {
	{ "Fan duty", "The speed that the first fan is set to, up to its rated maximum.",
	  UNIT_PERCENT, GROUP_SYSTEM, "min(fan, 100)", COUNTER_DEFAULT },
	{ "GPU energy", "Energy since the driver was loaded; a run's own is its max less its min.",
	  UNIT_JOULE, GROUP_SYSTEM, "energy_mj / 1000", COUNTER_ON_REQUEST },
	{ "PCIe generation", "The link's present generation, which drops while the GPU is idle.",
	  UNIT_NONE, GROUP_SYSTEM, "generation", COUNTER_ON_REQUEST },
	{ "PCIe lanes", "The link's present width.",
	  UNIT_NONE, GROUP_SYSTEM, "lanes", COUNTER_ON_REQUEST },
	{ NAME_PCIE_TRANSMIT, "Traffic from the GPU, over 20 ms of each period.",
	  UNIT_BYTE | PER(UNIT_SECOND), GROUP_MEMORY, "sent_kb * 1000", COUNTER_ON_REQUEST },
	{ NAME_PCIE_RECEIVE, "Traffic to the GPU, over 20 ms of each period.",
	  UNIT_BYTE | PER(UNIT_SECOND), GROUP_MEMORY, "received_kb * 1000", COUNTER_ON_REQUEST },
};

static const struct counter_spec health_counters[] = {
	{ "Corrected ECC errors", "Memory errors that ECC has corrected since the driver was loaded.",
	  UNIT_NONE, GROUP_MEMORY, "corrected", COUNTER_CUMULATIVE },
	{ "Uncorrected ECC errors", "Memory errors that ECC could not correct, since the driver was "
	  "loaded.",
	  UNIT_NONE, GROUP_MEMORY, "uncorrected", COUNTER_CUMULATIVE },
	{ "Correctable remapped rows", "Rows of memory ever replaced for correctable errors.",
	  UNIT_NONE, GROUP_MEMORY, "corrected_rows", COUNTER_CUMULATIVE },
	{ "Uncorrectable remapped rows", "Rows of memory ever replaced for uncorrectable errors.",
	  UNIT_NONE, GROUP_MEMORY, "uncorrected_rows", COUNTER_CUMULATIVE },
	{ "Row remapping pending", "1 while a row of memory waits for a reset to be replaced.",
	  UNIT_NONE, GROUP_MEMORY, "is_pending", COUNTER_ON_REQUEST },
	{ "Row remapping failed", "1 if a bad row of memory has ever failed to be replaced.",
	  UNIT_NONE, GROUP_MEMORY, "has_failed", COUNTER_ON_REQUEST },
};

static const struct counter_spec instance_counters[] = {
	{ NAME_MEMORY, "Video memory in use in this MIG instance.",
	  UNIT_BYTE, GROUP_MEMORY, "used", COUNTER_DEFAULT },
};

static const struct query_table telemetry = {
	"NVML", TELEMETRY_PERIOD_NS,
	queries, ARRAY_LEN(queries), counters, ARRAY_LEN(counters),
};

static const struct query_table slow_telemetry = {
	"NVML firmware", SLOW_PERIOD_NS,
	slow_queries, ARRAY_LEN(slow_queries), slow_counters, ARRAY_LEN(slow_counters),
};

static const struct query_table memory_health = {
	"NVML memory health", HEALTH_PERIOD_NS,
	health_queries, ARRAY_LEN(health_queries), health_counters, ARRAY_LEN(health_counters),
};

static const struct query_table instance_memory = {
	"NVML MIG", SLOW_PERIOD_NS,
	instance_queries, ARRAY_LEN(instance_queries),
	instance_counters, ARRAY_LEN(instance_counters),
};
/* clang-format on */

void nvidia_add_telemetry(struct gpu *gpu, const struct nvml *nvml)
{
	query_source_add(gpu, nvml, NULL, &telemetry);
}

void nvidia_add_slow_telemetry(struct gpu *gpu, const struct nvml *nvml)
{
	query_source_add(gpu, nvml, NULL, &slow_telemetry);
}

void nvidia_add_memory_health(struct gpu *gpu, const struct nvml *nvml)
{
	query_source_add(gpu, nvml, NULL, &memory_health);
}

void nvidia_add_instance_memory(struct gpu *gpu, const struct nvml *nvml,
				const struct nvml_instance *instance)
{
	query_source_add(gpu, nvml, instance, &instance_memory);
}
