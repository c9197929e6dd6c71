/*
 * Stands in for libnvidia-ml.so.1; tests/support/nvidia.py is the test's side. It writes by the
 * byte offsets and sizes of NVIDIA's header, and so shares no declaration with the probe.
 *
 * A reading comes from the cell of its name, where a negative number is a status to return.
 */
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/support/fake_device.h"

enum status {
	SUCCESS = 0,
	UNINITIALIZED = 1,
	INVALID_ARGUMENT = 2,
	NOT_SUPPORTED = 3,
	NO_PERMISSION = 4,
	NOT_FOUND = 6,
	INSUFFICIENT_SIZE = 7,
	TIMEOUT = 10,
	GPU_IS_LOST = 15,
	WRONG_VERSION = 25,
};

#define GPM_SLOTS 333
#define GPM_REFRESH_NS (100 * NS_PER_MS)
#define MIB (INT64_C(1) << 20)

#define CELL(name) (*(volatile _Atomic int64_t *)fake_cell(name))
#define PUT(type, base, offset, value) \
	memcpy((char *)(base) + (offset), &(type){ value }, sizeof(type))
#define TRY(call) \
	do { \
		int tried = (call); \
		if (tried != SUCCESS) \
			return tried; \
	} while (0)

struct device {
	const char *bus_id; /* NULL for a MIG device */
	uint32_t number;    /* the node's minor, or the GPU instance's id */
};

/* The second GPU is 10 degrees hotter, and comes first in NVML's order. */
static struct device gpus[] = { { "0000:02:00.0", 1 }, { "0000:01:00.0", 0 } };
/* Slot 1 is empty, and instance 5 has two compute instances. */
static struct device instances[] = { { NULL, 2 }, { NULL, 0 }, { NULL, 5 }, { NULL, 5 } };

static void tally(const char *name, int64_t amount)
{
	__atomic_add_fetch(fake_cell(name), amount, __ATOMIC_SEQ_CST);
}

static uint32_t get_u32(const void *base, size_t offset)
{
	uint32_t value;
	memcpy(&value, (const char *)base + offset, sizeof(value));
	return value;
}

/* Starts every call on a device. */
static int enter(const struct device *device, const char *tally_name)
{
	tally(tally_name, 1);
	if (device == &gpus[0])
		tally("second_gpu_calls", 1);
	return CELL("connections") > 0 ? (int)CELL("fault") : UNINITIALIZED;
}

static int read_u64(const char *name, uint64_t *value)
{
	int64_t cell = CELL(name);
	if (cell >= 0)
		*value = (uint64_t)cell;
	return cell < 0 ? (int)-cell : SUCCESS;
}

static int read_u32(const char *name, uint32_t *value)
{
	uint64_t wide = 0;
	TRY(read_u64(name, &wide));
	*value = (uint32_t)wide;
	return SUCCESS;
}

static int telemetry(const struct device *device, const char *name, uint32_t *value)
{
	TRY(enter(device, "telemetry_calls"));
	return device->bus_id ? read_u32(name, value) : INVALID_ARGUMENT;
}

static int firmware(const struct device *device, const char *name, uint32_t *value)
{
	TRY(enter(device, "firmware_calls"));
	return read_u32(name, value);
}

int nvmlInit_v2(void)
{
	tally("inits", 1);
	TRY((int)CELL("init_status"));
	if (__atomic_fetch_add(fake_cell("connections"), 1, __ATOMIC_SEQ_CST) == 0)
		tally("cold_starts", 1);
	return SUCCESS;
}

/* A fault lasts until everyone has let go. */
int nvmlShutdown(void)
{
	int64_t left = __atomic_sub_fetch(fake_cell("connections"), 1, __ATOMIC_SEQ_CST);
	if (left < 0)
		abort();
	if (left == 0)
		CELL("fault") = SUCCESS;
	return SUCCESS;
}

int nvmlDeviceGetCount_v2(uint32_t *count)
{
	*count = ARRAY_LEN(gpus);
	return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(uint32_t index, struct device **device)
{
	*device = &gpus[index];
	return enter(NULL, "lookups");
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, struct device **device)
{
	TRY(enter(NULL, "lookups"));
	for (*device = gpus; *device < gpus + ARRAY_LEN(gpus); ++*device) {
		if (strcmp((*device)->bus_id, bus_id) == 0)
			return SUCCESS;
	}
	return NOT_FOUND;
}

int nvmlDeviceGetMinorNumber(struct device *device, uint32_t *minor)
{
	*minor = device->number;
	return SUCCESS;
}

int nvmlDeviceGetName(struct device *device, char *name, uint32_t size)
{
	format_into(name, size, "%s", getenv("FAKE_NVML_NAME"));
	return enter(device, "lookups");
}

int nvmlDeviceGetUUID(struct device *device, char *uuid, uint32_t size)
{
	TRY(enter(device, "lookups"));
	TRY(size >= 41 ? SUCCESS : INSUFFICIENT_SIZE);
	format_into(uuid, size, "GPU-5eed0000-1111-2222-3333-%012u", device->number);
	return SUCCESS;
}

int nvmlSystemGetDriverVersion(char *version, uint32_t size)
{
	format_into(version, size, "580.95.05");
	return enter(NULL, "lookups");
}

int nvmlDeviceGetMigMode(struct device *device, uint32_t *current, uint32_t *pending)
{
	TRY(enter(device, "lookups"));
	*pending = 0;
	return read_u32("mig", current);
}

int nvmlDeviceGetMaxMigDeviceCount(struct device *device, uint32_t *count)
{
	*count = CELL("mig") < 0 ? 0 : 7;
	return enter(device, "lookups");
}

int nvmlDeviceGetMigDeviceHandleByIndex(struct device *device, uint32_t slot, struct device **found)
{
	TRY(enter(device, "lookups"));
	if (CELL("mig") != 1 || slot >= ARRAY_LEN(instances) || instances[slot].number == 0)
		return NOT_FOUND;
	*found = &instances[slot];
	return SUCCESS;
}

int nvmlDeviceGetGpuInstanceId(struct device *device, uint32_t *id)
{
	*id = device->number;
	return device->bus_id ? NOT_SUPPORTED : SUCCESS;
}

static int check_privilege(const struct device *device)
{
	return device->bus_id && CELL("parent_denied") ? NO_PERMISSION : SUCCESS;
}

int nvmlDeviceGetUtilizationRates(struct device *device, uint32_t rates[2])
{
	tally("busy_calls", 1);
	TRY(telemetry(device, "busy", &rates[0]));
	return read_u32("memory_busy", &rates[1]);
}

int nvmlDeviceGetClockInfo(struct device *device, uint32_t kind, uint32_t *mhz)
{
	static const char *const names[] = { "graphics_mhz", "sm_mhz", "memory_mhz", "video_mhz" };
	return kind < ARRAY_LEN(names) ? telemetry(device, names[kind], mhz) : INVALID_ARGUMENT;
}

/* An instance uses 100 MiB times its id. */
int nvmlDeviceGetMemoryInfo_v2(struct device *device, void *memory)
{
	TRY(enter(device, "telemetry_calls"));
	TRY(get_u32(memory, 0) == 0x02000028 ? check_privilege(device) : WRONG_VERSION);
	TRY(CELL("total") < 0 ? (int)-CELL("total") : SUCCESS);
	int64_t used = device->bus_id ? CELL("used") : device->number * 100 * MIB;
	memset((char *)memory + 4, 0, 40 - 4);
	PUT(int64_t, memory, 8, CELL("total"));
	PUT(int64_t, memory, 16, CELL("reserved"));
	PUT(int64_t, memory, 24, CELL("total") - CELL("reserved") - used);
	PUT(int64_t, memory, 32, used);
	return SUCCESS;
}

int nvmlDeviceGetMemoryInfo(struct device *device, int64_t memory[3])
{
	TRY(check_privilege(device));
	TRY(CELL("total") < 0 ? (int)-CELL("total") : SUCCESS);
	memory[0] = CELL("total");
	memory[2] = CELL("used") + CELL("reserved");
	memory[1] = memory[0] - memory[2];
	return enter(device, "telemetry_calls");
}

int nvmlDeviceGetTemperature(struct device *device, uint32_t sensor, uint32_t *celsius)
{
	TRY(sensor == 0 ? telemetry(device, "celsius", celsius) : INVALID_ARGUMENT);
	*celsius += 10 * device->number;
	return SUCCESS;
}

#define U32_CALL(function, kind, name) \
	int nvmlDeviceGet##function(struct device *device, uint32_t *value) \
	{ \
		return kind(device, name, value); \
	}

#define U64_CALL(function, tally_name, name) \
	int nvmlDeviceGet##function(struct device *device, uint64_t *value) \
	{ \
		TRY(enter(device, tally_name)); \
		return read_u64(name, value); \
	}

#define ENGINE_CALL(engine, name) \
	int nvmlDeviceGet##engine##Utilization(struct device *device, uint32_t *percent, \
					       uint32_t *period_us) \
	{ \
		*period_us = 100000; \
		return telemetry(device, name, percent); \
	}

U32_CALL(PowerUsage, telemetry, "power_mw")
U32_CALL(EnforcedPowerLimit, telemetry, "limit_mw")
U32_CALL(PerformanceState, telemetry, "p_state")
U32_CALL(FanSpeed, firmware, "fan")
U32_CALL(CurrPcieLinkGeneration, firmware, "generation")
U32_CALL(CurrPcieLinkWidth, firmware, "lanes")
U64_CALL(TotalEnergyConsumption, "firmware_calls", "energy_mj")
U64_CALL(CurrentClocksEventReasons, "telemetry_calls", "reasons")
U64_CALL(CurrentClocksThrottleReasons, "telemetry_calls", "reasons")
ENGINE_CALL(Encoder, "encoder")
ENGINE_CALL(Decoder, "decoder")
ENGINE_CALL(Jpg, "jpeg")
ENGINE_CALL(Ofa, "optical_flow")

int nvmlDeviceGetPowerManagementLimitConstraints(struct device *device, uint32_t *lowest_mw,
						 uint32_t *highest_mw)
{
	TRY(enter(device, "lookups"));
	*lowest_mw = 100000;
	return read_u32("limit_mw", highest_mw);
}

int nvmlDeviceGetPcieThroughput(struct device *device, uint32_t direction, uint32_t *kb_per_s)
{
	return firmware(device, direction ? "received_kb" : "sent_kb", kb_per_s);
}

/* What a field does not define is junk: the top half of the value, and all of it on failure. */
int nvmlDeviceGetFieldValues(struct device *device, int count, char (*fields)[40])
{
	TRY(enter(device, "telemetry_calls"));
	for (int i = 0; i < count; i++) {
		uint32_t id = get_u32(fields[i], 0), value = 77;
		const char *name = id == 82 ? "memory_celsius" : id == 186 ? "instant_mw" : NULL;
		memset(fields[i] + 8, 0x55, 40 - 8);
		PUT(uint32_t, fields[i], 24, 1);
		PUT(int, fields[i], 28, name ? read_u32(name, &value) : NOT_SUPPORTED);
		PUT(uint32_t, fields[i], 32, value);
	}
	return SUCCESS;
}

/* The counts that outlast the driver are 1,000 higher. */
int nvmlDeviceGetTotalEccErrors(struct device *device, uint32_t kind, uint32_t span,
				uint64_t *count)
{
	TRY(enter(device, "health_calls"));
	TRY(read_u64(kind ? "uncorrected" : "corrected", count));
	*count += span ? 1000 : 0;
	return SUCCESS;
}

int nvmlDeviceGetRemappedRows(struct device *device, uint32_t *corrected, uint32_t *uncorrected,
			      uint32_t *is_pending, uint32_t *has_failed)
{
	TRY(enter(device, "health_calls"));
	TRY(CELL("mig") == 1 ? NOT_SUPPORTED : read_u32("corrected_rows", corrected));
	TRY(read_u32("uncorrected_rows", uncorrected));
	*is_pending = *uncorrected > 0;
	*has_failed = 0;
	return SUCCESS;
}

/* The file "xids" has a row for each: the node's minor, and the Xid. */
struct event_set {
	struct device *device;
	FILE *xids;
};

static FILE *open_rows(const char *name)
{
	char path[PATH_MAX];
	format_into(path, sizeof(path), "%s/%s", getenv("FAKE_ROOT"), name);
	return fopen(path, "rbe");
}

int nvmlDeviceGetSupportedEventTypes(struct device *device, uint64_t *types)
{
	TRY(enter(device, "lookups"));
	return read_u64("event_types", types);
}

int nvmlEventSetCreate(struct event_set **set)
{
	TRY(enter(NULL, "lookups"));
	tally("event_sets", 1);
	*set = calloc(1, sizeof(**set));
	return SUCCESS;
}

/* Earlier events are never delivered. */
int nvmlDeviceRegisterEvents(struct device *device, uint64_t types, struct event_set *set)
{
	TRY(enter(device, "lookups"));
	TRY(types == 8 ? (int)CELL("register_status") : NOT_SUPPORTED);
	*set = (struct event_set){ device, open_rows("xids") };
	fseek(set->xids, 0, SEEK_END);
	return SUCCESS;
}

/* Events that came before a fault are still delivered. Another GPU's loss fails this call too. */
int nvmlEventSetWait_v2(struct event_set *set, char event[32], uint32_t timeout_ms)
{
	int status = enter(set->device, "event_calls");
	memset(event, 0x55, 32);
	clearerr(set->xids);
	for (int64_t row[2]; fread(row, sizeof(row), 1, set->xids) == 1;) {
		if (row[0] != set->device->number)
			continue;
		PUT(void *, event, 0, set->device);
		PUT(uint64_t, event, 8, 8);
		PUT(int64_t, event, 16, row[1]);
		return SUCCESS;
	}
	TRY(CELL("other_gpu_is_lost") ? GPU_IS_LOST : status);
	usleep(timeout_ms * 1000);
	return TIMEOUT;
}

/* A set does not outlive the library's last connection. */
int nvmlEventSetFree(struct event_set *set)
{
	if (CELL("connections") == 0)
		abort();
	tally("event_sets", -1);
	if (set->xids)
		fclose(set->xids);
	free(set);
	return SUCCESS;
}

enum column {
	LIST,
	PID,
	BYTES,
	INSTANCE,
	SM,
	MEMORY,
	ENCODER,
	DECODER,
	COLUMNS
};

static int list_processes(struct device *device, int list, uint32_t *count, char *entries,
			  size_t entry_size)
{
	TRY(enter(device, "process_calls"));
	TRY(check_privilege(device));
	while (CELL("processes_hang"))
		usleep(1000);

	FILE *file = open_rows("processes");
	uint32_t room = *count;
	*count = 0;
	for (int64_t row[COLUMNS]; fread(row, sizeof(row), 1, file) == 1;) {
		if (row[LIST] != list || (!device->bus_id && row[INSTANCE] != device->number) ||
		    ++*count > room)
			continue;
		char *entry = memset(entries + (*count - 1) * entry_size, 0x55, entry_size);
		PUT(uint32_t, entry, 0, (uint32_t)row[PID]);
		PUT(int64_t, entry, 8, row[BYTES]);
		if (entry_size > 16)
			PUT(uint32_t, entry, 16, (uint32_t)row[INSTANCE]);
	}
	fclose(file);
	return *count > room ? INSUFFICIENT_SIZE : SUCCESS;
}

/* With the cell is_driver_535, _v3 writes a field more than its header has. */
#define LIST_CALLS(kind, list) \
	int nvmlDeviceGet##kind##RunningProcesses_v2(struct device *device, uint32_t *count, \
						     char *entries) \
	{ \
		return list_processes(device, list, count, entries, 24); \
	} \
	int nvmlDeviceGet##kind##RunningProcesses_v3(struct device *device, uint32_t *count, \
						     char *entries) \
	{ \
		return list_processes(device, list, count, entries, \
				      CELL("is_driver_535") ? 32 : 24); \
	}

LIST_CALLS(Compute, 'C')
LIST_CALLS(Graphics, 'G')
LIST_CALLS(MPSCompute, 'M')

/* Asked for more than the last few seconds, it dilutes the present with an idle past. */
int nvmlDeviceGetProcessUtilization(struct device *device, char (*entries)[32], uint32_t *count,
				    int64_t since_us)
{
	TRY(enter(device, "process_use_calls"));
	TRY(CELL("mig") == 1 ? NOT_SUPPORTED : SUCCESS);
	int64_t now_us = clock_read_ns(CLOCK_REALTIME) / NS_PER_US;
	int64_t dilution = now_us - since_us > 60000000 ? 10 : 1;

	FILE *file = open_rows("processes");
	uint32_t found = 0;
	for (int64_t row[COLUMNS]; found < *count && fread(row, sizeof(row), 1, file) == 1;) {
		if (!row[SM] && !row[ENCODER] && !row[DECODER])
			continue;
		char *entry = memset(entries[found++], 0x55, 32);
		PUT(uint32_t, entry, 0, (uint32_t)row[PID]);
		PUT(int64_t, entry, 8, now_us);
		for (int i = 0; i < 4; i++)
			PUT(uint32_t, entry, 16 + 4 * i, (uint32_t)(row[SM + i] / dilution));
	}
	fclose(file);
	if (found > 0)
		*count = found;
	return found > 0 ? SUCCESS : NOT_FOUND;
}

struct gpm_sample {
	int64_t taken_ns;
	int64_t work_ns;
	int64_t snapshot;
	uint32_t instance;
};

int nvmlGpmQueryDeviceSupport(struct device *device, uint32_t support[2])
{
	TRY(enter(device, "lookups"));
	return support[0] == 1 ? read_u32("gpm", &support[1]) : WRONG_VERSION;
}

int nvmlGpmSampleAlloc(struct gpm_sample **sample)
{
	tally("gpm_samples", 1);
	*sample = calloc(1, sizeof(**sample));
	return SUCCESS;
}

/* A dead stream comes back only for a client that starts afresh. */
int nvmlGpmSampleFree(struct gpm_sample *sample)
{
	if (__atomic_sub_fetch(fake_cell("gpm_samples"), 1, __ATOMIC_SEQ_CST) == 0)
		CELL("gpm_frozen") = 0;
	free(sample);
	return SUCCESS;
}

int nvmlGpmMigSampleGet(struct device *device, uint32_t instance, struct gpm_sample *sample)
{
	TRY(enter(device, "gpm_calls"));
	TRY((int)CELL("gpm_status"));
	int64_t now_ns = clock_now_ns();
	if (!CELL("gpm_frozen"))
		CELL("gpm_snapshot") = now_ns / GPM_REFRESH_NS;
	*sample = (struct gpm_sample){ now_ns, fake_work_ns(), CELL("gpm_snapshot"), instance };
	return SUCCESS;
}

int nvmlGpmSampleGet(struct device *device, struct gpm_sample *sample)
{
	TRY(check_privilege(device));
	return nvmlGpmMigSampleGet(device, 0, sample);
}

/* A metric reads its own id plus its instance's, or with gpm_follows_work the load. */
int nvmlGpmMetricsGet(char *request)
{
	uint32_t count = get_u32(request, 4);
	TRY(get_u32(request, 0) == 1 && count <= GPM_SLOTS ? SUCCESS : INVALID_ARGUMENT);
	struct gpm_sample *pair[2];
	memcpy(pair, request + 8, sizeof(pair));
	if (pair[1]->taken_ns - pair[0]->taken_ns <= GPM_REFRESH_NS)
		tally("gpm_too_soon", 1);

	for (uint32_t i = 0; i < GPM_SLOTS; i++) {
		char *metric = request + 24 + 40 * i;
		uint32_t id = get_u32(metric, 0);
		double value = id + pair[1]->instance;
		if (CELL("gpm_follows_work"))
			value = 100 * (double)(pair[1]->work_ns - pair[0]->work_ns) /
				(double)(pair[1]->taken_ns - pair[0]->taken_ns);
		if (pair[0]->snapshot == pair[1]->snapshot)
			value = id == 10 ? NAN : 0;
		memset(metric + 4, 0, 40 - 4);
		if (i < count) {
			PUT(int, metric, 4, id == CELL("gpm_bad_metric") ? NOT_SUPPORTED : SUCCESS);
			PUT(double, metric, 8, value);
		}
	}
	return SUCCESS;
}

/* The rest is only for nvtop, which tests/bench/bench_top.py compares with. */

const char *nvmlErrorString(int status)
{
	return status == SUCCESS ? "Success" : "Failure";
}

int nvmlDeviceGetPciInfo_v3(struct device *device, char info[68])
{
	memset(info, 0, 68);
	format_into(info, 16, "%s", device->bus_id);
	return SUCCESS;
}

U32_CALL(MaxPcieLinkGeneration, firmware, "generation")
U32_CALL(MaxPcieLinkWidth, firmware, "lanes")

int nvmlDeviceGetMaxClockInfo(struct device *device, uint32_t kind, uint32_t *mhz)
{
	return nvmlDeviceGetClockInfo(device, kind, mhz);
}

int nvmlDeviceGetTemperatureThreshold(struct device *device, uint32_t kind, uint32_t *celsius)
{
	*celsius = 95 - kind;
	return enter(device, "lookups");
}

int nvmlDeviceGetComputeRunningProcesses(struct device *device, uint32_t *count, char *entries)
{
	return list_processes(device, 'C', count, entries, 16);
}

int nvmlDeviceGetGraphicsRunningProcesses(struct device *device, uint32_t *count, char *entries)
{
	return list_processes(device, 'G', count, entries, 16);
}
