/*
 * The floor for recording an NVIDIA GPU: the same NVML calls every 100 ms, and nothing else.
 * Usage: bare_nvml 5|13, the number of fields, which bench_nvidia.py lists.
 */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "probes/nvidia/nvml.h"

#define PERIOD_NS (100 * NS_PER_MS)
#define QUERY(name, ...) require(NVML_CALL(nvml, name, nvml->device, __VA_ARGS__))

static void require(enum nvml_status status)
{
	if (status != NVML_SUCCESS && !nvml_is_unsupported(status))
		exit(1);
}

static void read_fields(const struct nvml *nvml, bool reads_all)
{
	uint32_t value, window_us;
	QUERY(DeviceGetUtilizationRates, &(struct nvml_utilization){ 0 });
	QUERY(DeviceGetClockInfo, NVML_CLOCK_GRAPHICS, &value);
	QUERY(DeviceGetMemoryInfo_v2, &(struct nvml_memory_v2){ .version = NVML_MEMORY_V2 });
	QUERY(DeviceGetPowerUsage, &value);
	QUERY(DeviceGetTemperature, NVML_SENSOR_GPU, &value);
	if (!reads_all)
		return;
	QUERY(DeviceGetClockInfo, NVML_CLOCK_MEMORY, &value);
	QUERY(DeviceGetFieldValues, 1, &(struct nvml_field){ .id = NVML_FIELD_INSTANT_POWER });
	QUERY(DeviceGetEnforcedPowerLimit, &value);
	QUERY(DeviceGetCurrentClocksEventReasons, &(uint64_t){ 0 });
	QUERY(DeviceGetEncoderUtilization, &value, &window_us);
	QUERY(DeviceGetDecoderUtilization, &value, &window_us);
}

int main(int argc, char **argv)
{
	struct nvml nvml;
	if (argc != 2 || nvml_load(&nvml) || nvml.Init_v2() ||
	    NVML_CALL(&nvml, DeviceGetHandleByIndex_v2, 0, &nvml.device))
		return 1;
	for (int64_t due_ns = clock_now_ns();; due_ns += PERIOD_NS) {
		struct timespec due = timespec_from_ns(due_ns);
		clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &due, NULL);
		read_fields(&nvml, strcmp(argv[1], "13") == 0);
	}
}
