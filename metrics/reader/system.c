#include "metrics/reader/system.h"

#include <stdlib.h>

#include "metrics/reader/clocks.h"
#include "metrics/reader/cpu_clocks.h"
#include "metrics/reader/packages.h"
#include "metrics/reader/thermal.h"
#include "metrics/reader/work_periods.h"
#include "protos/trace.pb-c.h"

#define CLONE_THREAD_FLAG 0x10000
#define FTRACE_CLOCK_MONOTONIC_RAW 4

#define TID_LIMIT (1 << 22) /* the kernel's PID_MAX_LIMIT */
#define TIDS_PER_PAGE 512

struct system_reader {
	int64_t ftrace_first_ns;
	int64_t tracing_started_ns, all_cpus_started_ns;
	bool keeps_early_ftrace;
	bool saw_clock_stop;
	struct map cpus;
	/* How long before TIME_LIMIT_NS each thread was first seen, so that 0 is never. */
	int64_t *threads[TID_LIMIT / TIDS_PER_PAGE];
};

struct system_reader *system_create(void)
{
	struct system_reader *system = xcalloc(1, sizeof(*system));
	system->ftrace_first_ns = TIME_LIMIT_NS;
	return system;
}

void system_destroy(struct system_reader *system)
{
	for (size_t i = 0; i < ARRAY_LEN(system->threads); i++) {
		if (system->threads[i])
			free(system->threads[i]);
	}
	map_finish(&system->cpus, free);
	free(system);
}

ALWAYS_INLINE void note_ftrace_span(struct reader *reader, int64_t first_ns, int64_t last_ns)
{
	reader->system->ftrace_first_ns = MIN(reader->system->ftrace_first_ns, first_ns);
	reader->last_ns = MAX(reader->last_ns, last_ns);
}

ALWAYS_INLINE void note_thread(struct system_reader *system, uint64_t tid, int64_t time_ns)
{
	if (tid >= TID_LIMIT)
		return;
	int64_t **page = &system->threads[tid / TIDS_PER_PAGE];
	if (!*page)
		*page = xcalloc(TIDS_PER_PAGE, sizeof(**page));
	int64_t *lead_ns = &(*page)[tid % TIDS_PER_PAGE];
	*lead_ns = MAX(*lead_ns, TIME_LIMIT_NS - time_ns);
}

bool system_saw_thread(const struct system_reader *system, int32_t tid, int64_t time_ns)
{
	const int64_t *page =
		tid >= 0 && tid < TID_LIMIT ? system->threads[tid / TIDS_PER_PAGE] : NULL;
	return page && TIME_LIMIT_NS - page[tid % TIDS_PER_PAGE] <= time_ns;
}

bool system_saw_clock_stop(const struct system_reader *system)
{
	return system->saw_clock_stop;
}

static int64_t tracing_start_ns(const struct system_reader *system)
{
	return system->keeps_early_ftrace ? 0 : system->tracing_started_ns;
}

int64_t system_ftrace_start_ns(const struct system_reader *system)
{
	return MAX(tracing_start_ns(system), system->all_cpus_started_ns);
}

void system_note_bounds(struct reader *reader)
{
	const struct system_reader *system = reader->system;
	reader->first_ns =
		MIN(reader->first_ns, MAX(system->ftrace_first_ns, tracing_start_ns(system)));
}

static struct sorted_event frequency_event(uint64_t gpu_id, uint64_t freq_khz)
{
	return (struct sorted_event){ .kind = EVENT_FREQUENCY,
				      .gpu_id = (int32_t)gpu_id,
				      .value = (uint32_t)freq_khz };
}

/* A game makes thousands of these a second, and a struct wire_record is slow to fill. */
static bool decode_memory(struct bytes in, struct sorted_event *event)
{
	*event = (struct sorted_event){ .kind = EVENT_MEMORY };
	for (struct wire_field field; wire_next(&in, &field);) {
		if (field.tag == VARINT(MEM_TOTAL_GPU_ID))
			event->gpu_id = (int32_t)field.number;
		else if (field.tag == VARINT(MEM_TOTAL_PID))
			event->pid = (int32_t)field.number;
		else if (field.tag == VARINT(MEM_TOTAL_SIZE))
			event->value = (double)field.number;
	}
	return in.next == in.end;
}

static struct sorted_event name_event(struct reader *reader, enum sorted_event_kind kind,
				      uint64_t pid, struct bytes name)
{
	return (struct sorted_event){ .kind = (uint16_t)kind,
				      .pid = (int32_t)pid,
				      .name = store_text(reader->run, name) };
}

static bool add_from_ftrace(struct reader *reader, struct sorted_event event, int64_t time_ns)
{
	event.time_ns = time_ns;
	event.is_from_ftrace = true;
	sorter_add(&reader->sorter, event);
	return true;
}

static bool read_new_task(struct reader *reader, struct bytes in, int64_t time_ns)
{
	struct wire_record task;
	return decode_record(in, &task) &&
	       (task.numbers[NEWTASK_CLONE_FLAGS] & CLONE_THREAD_FLAG ||
		add_from_ftrace(reader,
				name_event(reader, EVENT_PROCESS_START, task.numbers[NEWTASK_PID],
					   task.bytes[NEWTASK_COMM]),
				time_ns));
}

static bool read_rename(struct reader *reader, struct bytes in, int64_t time_ns)
{
	struct wire_record task;
	return decode_record(in, &task) &&
	       add_from_ftrace(reader,
			       name_event(reader, EVENT_THREAD_RENAME, task.numbers[RENAME_PID],
					  task.bytes[RENAME_NEW_COMM]),
			       time_ns);
}

static bool read_exit(struct reader *reader, struct bytes in, int64_t time_ns)
{
	struct wire_record task;
	return decode_record(in, &task) &&
	       add_from_ftrace(
		       reader,
		       (struct sorted_event){ .kind = EVENT_PROCESS_EXIT,
					      .pid = (int32_t)task.numbers[PROCESS_FREE_PID] },
		       time_ns);
}

static bool read_gpu_frequency(struct reader *reader, struct bytes in, int64_t time_ns)
{
	struct wire_record clock;
	if (!decode_record(in, &clock))
		return false;
	uint64_t freq_khz = clock.numbers[FREQUENCY_KHZ];
	reader->system->saw_clock_stop |= freq_khz == 0;
	return add_from_ftrace(reader, frequency_event(clock.numbers[FREQUENCY_GPU_ID], freq_khz),
			       time_ns);
}

/* It is in kHz too, though Perfetto multiplies it by 1000. */
static bool read_kgsl_frequency(struct reader *reader, struct bytes in, int64_t time_ns)
{
	struct wire_record clock;
	return decode_record(in, &clock) &&
	       add_from_ftrace(reader,
			       frequency_event(clock.numbers[KGSL_FREQUENCY_GPU_ID],
					       clock.numbers[KGSL_FREQUENCY_KHZ]),
			       time_ns);
}

static bool read_gpu_memory(struct reader *reader, struct bytes in, int64_t time_ns)
{
	struct sorted_event total;
	return decode_memory(in, &total) && add_from_ftrace(reader, total, time_ns);
}

/* Each returns false if its event had to be left out. */
static bool (*const ftrace_readers[])(struct reader *reader, struct bytes event,
				      int64_t time_ns) = {
	[FTRACE_CPU_FREQUENCY] = cpu_clocks_read_frequency,
	[FTRACE_CPU_LIMITS] = cpu_clocks_read_limits,
	[FTRACE_TASK_NEWTASK] = read_new_task,
	[FTRACE_TASK_RENAME] = read_rename,
	[FTRACE_SCHED_PROCESS_FREE] = read_exit,
	[FTRACE_GENERIC] = work_periods_read_generic,
	[FTRACE_GPU_FREQUENCY] = read_gpu_frequency,
	[FTRACE_GPU_MEM_TOTAL] = read_gpu_memory,
	[FTRACE_TEMPERATURE] = thermal_read_temperature,
	[FTRACE_COOLING] = thermal_read_cooling,
	[FTRACE_GPU_WORK_PERIOD] = work_periods_read,
	[FTRACE_KGSL_GPU_FREQUENCY] = read_kgsl_frequency,
};

/* Scheduler events in columns, each time counting from the one before. */
static void read_compact_columns(struct reader *reader, struct bytes times, struct bytes tids,
				 uint64_t offset_ns)
{
	struct system_reader *system = reader->system;
	uint64_t timestamp = offset_ns;
	int64_t first_ns = TIME_LIMIT_NS, last_ns = NO_TIME;
	for (uint64_t step, tid; wire_varint(&times, &step) && wire_varint(&tids, &tid);) {
		timestamp += step;
		if (timestamp >= TIME_LIMIT_NS)
			continue;
		first_ns = MIN(first_ns, (int64_t)timestamp);
		last_ns = MAX(last_ns, (int64_t)timestamp);
		note_thread(system, tid, (int64_t)timestamp);
	}
	note_ftrace_span(reader, first_ns, last_ns);
}

/* What a bundle says apart from its events. Returns false if it is malformed or has no clock. */
static bool read_bundle(struct reader *reader, const struct decoded_packet *packet,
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

	struct system_reader *system = reader->system;
	bool *has_cpu =
		store_enter(reader->run, &system->cpus, MAP_KEY(bundle.numbers[BUNDLE_CPU], 0), 1);
	uint64_t previous_bundle_end = bundle.numbers[BUNDLE_PREVIOUS_END_TIME]
					       ? bundle.numbers[BUNDLE_PREVIOUS_END_TIME]
					       : bundle.numbers[BUNDLE_LAST_READ_TIME];
	if (!*has_cpu && previous_bundle_end)
		system->all_cpus_started_ns = MAX(system->all_cpus_started_ns,
						  checked_time(previous_bundle_end + *offset_ns));
	*has_cpu = true;

	read_compact_columns(reader, compact.bytes[COMPACT_SWITCH_TIMES],
			     compact.bytes[COMPACT_SWITCH_TIDS], *offset_ns);
	read_compact_columns(reader, compact.bytes[COMPACT_WAKING_TIMES],
			     compact.bytes[COMPACT_WAKING_TIDS], *offset_ns);
	return true;
}

bool system_read_ftrace(struct reader *reader, const struct decoded_packet *packet, int64_t time_ns)
{
	uint64_t offset_ns;
	if (!read_bundle(reader, packet, &offset_ns))
		return false;

	bool is_whole = true;
	struct bytes in = packet->payload;
	for (struct wire_field field; wire_next(&in, &field) && reader_is_ok(reader);) {
		if (field.tag != BYTES(BUNDLE_EVENT))
			continue;
		struct decoded_ftrace_event event;
		if (!decode_ftrace_event(field.bytes, &event) || event.timestamp == 0 ||
		    (time_ns = checked_time(event.timestamp + offset_ns)) == NO_TIME) {
			is_whole = false;
			continue;
		}
		note_ftrace_span(reader, time_ns, time_ns);
		note_thread(reader->system, event.pid, time_ns);
		if (event.payload_field < ARRAY_LEN(ftrace_readers) &&
		    ftrace_readers[event.payload_field])
			is_whole &=
				ftrace_readers[event.payload_field](reader, event.payload, time_ns);
	}
	return is_whole;
}

bool system_read_ftrace_stats(struct reader *reader, const struct decoded_packet *packet,
			      int64_t time_ns)
{
	(void)time_ns;
	struct wire_record stats;
	bool is_whole = decode_record(packet->payload, &stats);
	reader->system->keeps_early_ftrace |= stats.numbers[FTRACE_STATS_PRESERVE_BUFFER] != 0;
	return is_whole;
}

bool system_read_service_event(struct reader *reader, const struct decoded_packet *packet,
			       int64_t time_ns)
{
	struct wire_record event;
	bool is_whole = decode_record(packet->payload, &event);
	int64_t *started_ns = &reader->system->tracing_started_ns;
	bool is_tracing_started = event.numbers[SERVICE_TRACING_STARTED] && time_ns != NO_TIME;
	if (is_tracing_started && (*started_ns == 0 || time_ns < *started_ns))
		*started_ns = time_ns;
	return is_whole;
}

static bool read_process(struct reader *reader, struct bytes in, int64_t time_ns)
{
	uint64_t pid = 0, uid = 0;
	struct bytes name = { 0 };
	size_t arguments = 0;
	for (struct wire_field field; wire_next(&in, &field);) {
		if (field.tag == VARINT(PROCESS_TREE_PID))
			pid = field.number;
		else if (field.tag == VARINT(PROCESS_TREE_UID))
			uid = field.number;
		else if (field.tag == BYTES(PROCESS_TREE_CMDLINE) && arguments++ == 0)
			name = field.bytes;
	}
	if (in.next != in.end || !name.next)
		return in.next == in.end;

	/* A process that rewrites its command line leaves one argument, with spaces in it. */
	const uint8_t *space = arguments == 1 ? memchr(name.next, ' ', bytes_left(name)) : NULL;
	if (space)
		name.end = space;
	struct sorted_event event = name_event(reader, EVENT_PROCESS_SEEN, pid, name);
	packages_note_process(reader, event.name, event.pid, (uint32_t)uid, time_ns);
	event.time_ns = time_ns;
	sorter_add(&reader->sorter, event);
	return true;
}

bool system_read_process_tree(struct reader *reader, const struct decoded_packet *packet,
			      int64_t time_ns)
{
	if (time_ns == NO_TIME)
		time_ns = MAX(reader->last_ns, 0);
	struct bytes in = packet->payload;
	for (struct wire_field field; wire_next(&in, &field) && reader_is_ok(reader);) {
		if (field.tag == BYTES(PROCESS_TREE_PROCESS) &&
		    !read_process(reader, field.bytes, time_ns))
			return false;
	}
	return in.next == in.end;
}

static bool add_at(struct reader *reader, struct sorted_event event, int64_t time_ns)
{
	if (time_ns == NO_TIME)
		return false;
	reader_note_time(reader, time_ns);
	event.time_ns = time_ns;
	sorter_add(&reader->sorter, event);
	return true;
}

bool system_read_sys_stats(struct reader *reader, const struct decoded_packet *packet,
			   int64_t time_ns)
{
	if (time_ns == NO_TIME)
		return false;
	reader_note_time(reader, time_ns);
	struct bytes in = packet->payload;
	uint64_t cpu = 0;
	for (struct wire_field field; wire_next(&in, &field);) {
		if (field.tag == VARINT(SYS_STATS_GPU_MHZ))
			add_at(reader, frequency_event(0, field.number * 1000), time_ns);
		else if (field.tag == VARINT(SYS_STATS_CPU_KHZ))
			cpu_clocks_add(reader, cpu++, field.number, time_ns, false);
		else if (field.tag == BYTES(SYS_STATS_ZONE) &&
			 !thermal_read_polled_zone(reader, field.bytes, time_ns))
			return false;
	}
	return in.next == in.end;
}

bool system_read_memory(struct reader *reader, const struct decoded_packet *packet, int64_t time_ns)
{
	struct sorted_event total;
	return decode_memory(packet->payload, &total) && add_at(reader, total, time_ns);
}

bool system_read_frequency(struct reader *reader, const struct decoded_packet *packet,
			   int64_t time_ns)
{
	struct wire_record event;
	return decode_record(packet->payload, &event) &&
	       add_at(reader,
		      frequency_event(event.numbers[FREQUENCY_GPU_ID],
				      event.numbers[FREQUENCY_KHZ]),
		      time_ns);
}
