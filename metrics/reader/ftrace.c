#include "metrics/reader/ftrace.h"

#include <stdlib.h>

#include "metrics/reader/clocks.h"
#include "metrics/reader/cpu_clocks.h"
#include "metrics/reader/system.h"
#include "metrics/reader/thermal.h"
#include "metrics/reader/work_periods.h"
#include "protos/trace.pb-c.h"

#define CLONE_THREAD_FLAG 0x10000
#define FTRACE_CLOCK_MONOTONIC_RAW 4

#define TID_LIMIT (1 << 22) /* the kernel's PID_MAX_LIMIT */
#define TIDS_PER_PAGE 512

struct ftrace_reader {
	int64_t first_ns;
	int64_t tracing_started_ns, all_cpus_started_ns;
	bool keeps_early_ftrace;
	bool saw_clock_stop;
	struct map cpus;
	/* How long before TIME_LIMIT_NS each thread was first seen, so that 0 is never. */
	int64_t *threads[TID_LIMIT / TIDS_PER_PAGE];
};

struct ftrace_reader *ftrace_create(void)
{
	struct ftrace_reader *ftrace = xcalloc(1, sizeof(*ftrace));
	ftrace->first_ns = TIME_LIMIT_NS;
	return ftrace;
}

void ftrace_destroy(struct ftrace_reader *ftrace)
{
	for (size_t i = 0; i < ARRAY_LEN(ftrace->threads); i++)
		free(ftrace->threads[i]);
	map_finish(&ftrace->cpus, free);
	free(ftrace);
}

ALWAYS_INLINE void note_ftrace_span(struct reader *reader, int64_t first_ns, int64_t last_ns)
{
	reader->ftrace->first_ns = MIN(reader->ftrace->first_ns, first_ns);
	reader->last_ns = MAX(reader->last_ns, last_ns);
}

ALWAYS_INLINE void note_thread(struct ftrace_reader *ftrace, uint64_t tid, int64_t time_ns)
{
	if (tid >= TID_LIMIT)
		return;
	int64_t **page = &ftrace->threads[tid / TIDS_PER_PAGE];
	if (!*page)
		*page = xcalloc(TIDS_PER_PAGE, sizeof(**page));
	int64_t *lead_ns = &(*page)[tid % TIDS_PER_PAGE];
	*lead_ns = MAX(*lead_ns, TIME_LIMIT_NS - time_ns);
}

bool ftrace_saw_thread(const struct ftrace_reader *ftrace, int32_t tid, int64_t time_ns)
{
	const int64_t *page =
		tid >= 0 && tid < TID_LIMIT ? ftrace->threads[tid / TIDS_PER_PAGE] : NULL;
	return page && TIME_LIMIT_NS - page[tid % TIDS_PER_PAGE] <= time_ns;
}

bool ftrace_saw_clock_stop(const struct ftrace_reader *ftrace)
{
	return ftrace->saw_clock_stop;
}

static int64_t tracing_start_ns(const struct ftrace_reader *ftrace)
{
	return ftrace->keeps_early_ftrace ? 0 : ftrace->tracing_started_ns;
}

int64_t ftrace_start_ns(const struct ftrace_reader *ftrace)
{
	return MAX(tracing_start_ns(ftrace), ftrace->all_cpus_started_ns);
}

void ftrace_note_bounds(struct reader *reader)
{
	const struct ftrace_reader *ftrace = reader->ftrace;
	reader->first_ns = MIN(reader->first_ns, MAX(ftrace->first_ns, tracing_start_ns(ftrace)));
}

static void add_task(struct reader *reader, enum sorted_event_kind kind, int64_t time_ns,
		     uint64_t pid, struct bytes name)
{
	system_add_process(reader, kind, time_ns, pid, name)->is_from_ftrace = true;
}

static void read_new_task(struct reader *reader, const struct wire_record *task, int64_t time_ns)
{
	if (!(task->numbers[NEWTASK_CLONE_FLAGS] & CLONE_THREAD_FLAG))
		add_task(reader, EVENT_PROCESS_START, time_ns, task->numbers[NEWTASK_PID],
			 task->bytes[NEWTASK_COMM]);
}

static void read_rename(struct reader *reader, const struct wire_record *task, int64_t time_ns)
{
	add_task(reader, EVENT_THREAD_RENAME, time_ns, task->numbers[RENAME_PID],
		 task->bytes[RENAME_NEW_COMM]);
}

static void read_exit(struct reader *reader, const struct wire_record *task, int64_t time_ns)
{
	add_task(reader, EVENT_PROCESS_EXIT, time_ns, task->numbers[PROCESS_FREE_PID],
		 (struct bytes){ 0 });
}

static void read_gpu_frequency(struct reader *reader, const struct wire_record *clock,
			       int64_t time_ns)
{
	uint64_t freq_khz = clock->numbers[FREQUENCY_KHZ];
	reader->ftrace->saw_clock_stop |= freq_khz == 0;
	system_add_frequency(reader, time_ns, clock->numbers[FREQUENCY_GPU_ID], freq_khz, true);
}

/* It is in kHz too, though Perfetto multiplies it by 1000. */
static void read_kgsl_frequency(struct reader *reader, const struct wire_record *clock,
				int64_t time_ns)
{
	system_add_frequency(reader, time_ns, clock->numbers[KGSL_FREQUENCY_GPU_ID],
			     clock->numbers[KGSL_FREQUENCY_KHZ], true);
}

static void (*const record_readers[])(struct reader *reader, const struct wire_record *event,
				      int64_t time_ns) = {
	[FTRACE_CPU_LIMITS] = cpu_clocks_read_limits,
	[FTRACE_TASK_NEWTASK] = read_new_task,
	[FTRACE_TASK_RENAME] = read_rename,
	[FTRACE_SCHED_PROCESS_FREE] = read_exit,
	[FTRACE_GPU_FREQUENCY] = read_gpu_frequency,
	[FTRACE_TEMPERATURE] = thermal_read_temperature,
	[FTRACE_COOLING] = thermal_read_cooling,
	[FTRACE_KGSL_GPU_FREQUENCY] = read_kgsl_frequency,
};

/* Returns false if it had to be left out. A struct wire_record is too slow for the commonest. */
static bool read_event(struct reader *reader, uint64_t kind, struct bytes event, int64_t time_ns)
{
	switch (kind) {
	case FTRACE_CPU_FREQUENCY:
		return cpu_clocks_read_frequency(reader, event, time_ns);
	case FTRACE_GPU_MEM_TOTAL:
		return system_add_memory(reader, time_ns, event, true);
	case FTRACE_GPU_WORK_PERIOD:
		return work_periods_read(reader, event, time_ns);
	case FTRACE_GENERIC:
		return work_periods_read_generic(reader, event, time_ns);
	}
	if (kind >= ARRAY_LEN(record_readers) || !record_readers[kind])
		return true;
	struct wire_record record;
	if (!decode_record(event, &record))
		return false;
	record_readers[kind](reader, &record, time_ns);
	return true;
}

/* Scheduler events in columns, each time counting from the one before. */
static void read_compact_columns(struct reader *reader, struct bytes times, struct bytes tids,
				 uint64_t offset_ns)
{
	struct ftrace_reader *ftrace = reader->ftrace;
	uint64_t timestamp = offset_ns;
	int64_t first_ns = TIME_LIMIT_NS, last_ns = NO_TIME;
	for (uint64_t step, tid; wire_varint(&times, &step) && wire_varint(&tids, &tid);) {
		timestamp += step;
		if (timestamp >= TIME_LIMIT_NS)
			continue;
		first_ns = MIN(first_ns, (int64_t)timestamp);
		last_ns = MAX(last_ns, (int64_t)timestamp);
		note_thread(ftrace, tid, (int64_t)timestamp);
	}
	note_ftrace_span(reader, first_ns, last_ns);
}

/* What a bundle says apart from its events. Returns false if it is malformed or has no clock. */
static bool read_head(struct reader *reader, const struct decoded_packet *packet,
		      uint64_t *offset_ns)
{
	struct wire_record bundle, compact;
	if (!decode_record(packet->payload, &bundle) ||
	    !decode_record(bundle.bytes[BUNDLE_COMPACT_SCHED], &compact))
		return false;

	/* A clock other than the boot clock comes with a reading of both. */
	uint64_t clock = bundle.numbers[BUNDLE_CLOCK];
	*offset_ns = bundle.numbers[BUNDLE_BOOT_TIME] - bundle.numbers[BUNDLE_FTRACE_TIME];
	if (clock != 0 && !record_has(&bundle, BUNDLE_BOOT_TIME)) {
		uint32_t raw = PERFETTO__CLOCK_SNAPSHOT__BUILTIN_CLOCK__MONOTONIC_RAW;
		if (clock != FTRACE_CLOCK_MONOTONIC_RAW ||
		    !clocks_latest_offset(reader->clocks, raw, offset_ns))
			return false;
	}

	struct ftrace_reader *ftrace = reader->ftrace;
	bool *has_cpu =
		store_enter(reader->run, &ftrace->cpus, MAP_KEY(bundle.numbers[BUNDLE_CPU], 0), 1);
	uint64_t previous_bundle_end = bundle.numbers[BUNDLE_PREVIOUS_END_TIME]
					       ? bundle.numbers[BUNDLE_PREVIOUS_END_TIME]
					       : bundle.numbers[BUNDLE_LAST_READ_TIME];
	if (!*has_cpu && previous_bundle_end)
		ftrace->all_cpus_started_ns = MAX(ftrace->all_cpus_started_ns,
						  checked_time(previous_bundle_end + *offset_ns));
	*has_cpu = true;

	read_compact_columns(reader, compact.bytes[COMPACT_SWITCH_TIMES],
			     compact.bytes[COMPACT_SWITCH_TIDS], *offset_ns);
	read_compact_columns(reader, compact.bytes[COMPACT_WAKING_TIMES],
			     compact.bytes[COMPACT_WAKING_TIDS], *offset_ns);
	return true;
}

bool ftrace_read_bundle(struct reader *reader, const struct decoded_packet *packet)
{
	uint64_t offset_ns;
	if (!read_head(reader, packet, &offset_ns))
		return false;

	bool is_whole = true;
	struct bytes in = packet->payload;
	for (struct wire_field field; wire_next(&in, &field) && reader_is_ok(reader);) {
		if (field.tag != BYTES(BUNDLE_EVENT))
			continue;
		struct decoded_ftrace_event event;
		int64_t time_ns;
		if (!decode_ftrace_event(field.bytes, &event) || event.timestamp == 0 ||
		    (time_ns = checked_time(event.timestamp + offset_ns)) == NO_TIME) {
			is_whole = false;
			continue;
		}
		note_ftrace_span(reader, time_ns, time_ns);
		note_thread(reader->ftrace, event.pid, time_ns);
		is_whole &= read_event(reader, event.payload_field, event.payload, time_ns);
	}
	return is_whole;
}

bool ftrace_read_stats(struct reader *reader, const struct decoded_packet *packet)
{
	struct wire_record stats;
	bool is_whole = decode_record(packet->payload, &stats);
	reader->ftrace->keeps_early_ftrace |= stats.numbers[FTRACE_STATS_PRESERVE_BUFFER] != 0;
	return is_whole;
}

bool ftrace_read_service_event(struct reader *reader, const struct decoded_packet *packet)
{
	struct wire_record event;
	bool is_whole = decode_record(packet->payload, &event);
	int64_t *started_ns = &reader->ftrace->tracing_started_ns;
	bool is_tracing_started =
		event.numbers[SERVICE_TRACING_STARTED] && packet->time_ns != NO_TIME;
	if (is_tracing_started && (*started_ns == 0 || packet->time_ns < *started_ns))
		*started_ns = packet->time_ns;
	return is_whole;
}
