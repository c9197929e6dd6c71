#include "metrics/reader/work_periods.h"

#include <stdlib.h>

#include "base/clock.h"
#include "metrics/reader/clocks.h"
#include "metrics/reader/cursor.h"
#include "metrics/reader/packages.h"
#include "protos/trace.pb-c.h"

#define MAX_GPUS 8
#define MAX_USERS 1024 /* of each GPU */

#define SLOT_NS NS_PER_S

/* Android allows a period 1 s, and its event 2 s more. These leave room for drivers that miss. */
#define LONGEST_PERIOD_NS (10 * NS_PER_S)
#define LATEST_REPORT_NS (5 * NS_PER_S)

/*
 * Uids work at the same time, so the GPU's busy time lies between the largest share and their sum.
 * It is told where those are this close.
 */
#define WIDEST_DOUBT_PERCENT 10

/* Above the serial numbers of the processes that a trace names. */
#define FIRST_SERIAL (UINT64_C(1) << 31)

struct work_user {
	struct work_gpu *gpu;
	uint32_t uid;
	int open_count;   /* of its periods */
	double share;     /* that they add up to */
	int64_t until_ns; /* how far its work is counted */
	double active_ns; /* in the slot so far */
	struct track_cursor *cursor;
};

struct work_gpu {
	int32_t id;
	struct map users;         /* struct work_user, by uid */
	bool is_followed;         /* from its first period, until its recording ends */
	int64_t slot_ns, last_ns; /* the start of the open slot, and the latest event */
	struct track_cursor *cursor;
};

struct work_period_reader {
	struct work_gpu gpus[MAX_GPUS];
	size_t gpu_count;
	uint64_t cursor_count;
};

struct work_period_reader *work_periods_create(void)
{
	return xcalloc(1, sizeof(struct work_period_reader));
}

void work_periods_destroy(struct work_period_reader *periods)
{
	for (size_t i = 0; i < periods->gpu_count; i++)
		map_finish(&periods->gpus[i].users, free);
	free(periods);
}

/* Returns NULL past the limits. */
static struct work_user *get_user(struct reader *reader, int32_t gpu_id, uint32_t uid)
{
	struct work_period_reader *periods = reader->work_periods;
	size_t index = 0;
	while (index < periods->gpu_count && periods->gpus[index].id != gpu_id)
		index++;
	if (index == MAX_GPUS || gpu_id < 0 || uid > INT32_MAX)
		return NULL;
	periods->gpu_count = MAX(periods->gpu_count, index + 1);
	struct work_gpu *gpu = &periods->gpus[index];
	gpu->id = gpu_id;
	struct work_user *user = store_enter_up_to(reader->run, &gpu->users, MAP_KEY(uid, 0),
						   sizeof(*user), MAX_USERS);
	if (user && !user->gpu)
		*user = (struct work_user){ gpu, .uid = uid };
	return user;
}

static void add_edge(struct reader *reader, struct work_user *user, int64_t time_ns, double share)
{
	struct sorted_event *added = sorter_add(&reader->sorter, EVENT_WORK_PERIOD, time_ns);
	added->subject = user;
	added->value = share;
}

/* `numbers` are by the fields of GpuWorkPeriodFtraceEvent. */
static bool add_period(struct reader *reader, const uint64_t *numbers, int64_t time_ns)
{
	uint64_t duration_ns = numbers[WORK_END_NS] - numbers[WORK_START_NS];
	if (duration_ns == 0)
		return true;
	struct work_user *user =
		get_user(reader, (int32_t)numbers[WORK_GPU_ID], (uint32_t)numbers[WORK_UID]);
	if (!user || duration_ns > LONGEST_PERIOD_NS)
		return false;

	/* Where its own times cannot be placed, a period is taken to end at its event. */
	int64_t end_ns = clocks_convert(reader->clocks,
					PERFETTO__CLOCK_SNAPSHOT__BUILTIN_CLOCK__MONOTONIC_RAW,
					numbers[WORK_END_NS]);
	if (end_ns == NO_TIME || end_ns > time_ns || end_ns < time_ns - LATEST_REPORT_NS)
		end_ns = time_ns;
	double share = (double)MIN(numbers[WORK_ACTIVE_NS], duration_ns) / (double)duration_ns;
	add_edge(reader, user, MAX(end_ns - (int64_t)duration_ns, 0), share);
	add_edge(reader, user, end_ns, -share);
	return true;
}

bool work_periods_read(struct reader *reader, struct bytes event, int64_t time_ns)
{
	struct wire_record period;
	return decode_record(event, &period) && add_period(reader, period.numbers, time_ns);
}

bool work_periods_read_generic(struct reader *reader, struct bytes event, int64_t time_ns)
{
	static const char *const names[] = {
		[WORK_GPU_ID] = "gpu_id",
		[WORK_UID] = "uid",
		[WORK_START_NS] = "start_time_ns",
		[WORK_END_NS] = "end_time_ns",
		[WORK_ACTIVE_NS] = "total_active_duration_ns",
	};
	struct wire_field field;
	if (!wire_next(&event, &field) || field.tag != BYTES(GENERIC_EVENT_NAME) ||
	    !bytes_equal(field.bytes, "gpu_work_period"))
		return true;

	uint64_t numbers[ARRAY_LEN(names)] = { 0 };
	for (struct wire_record value; wire_next(&event, &field);) {
		if (!decode_record(field.bytes, &value))
			return false;
		for (size_t i = WORK_GPU_ID; i < ARRAY_LEN(names); i++) {
			if (bytes_equal(value.bytes[GENERIC_FIELD_NAME], names[i]))
				numbers[i] = value.numbers[GENERIC_FIELD_UNSIGNED] |
					     value.numbers[GENERIC_FIELD_SIGNED];
		}
	}
	return event.next == event.end && add_period(reader, numbers, time_ns);
}

/* Adreno's driver calls a phone's only GPU 1 here, and 0 in its other events. */
static int32_t id_of(const struct reader *reader, const struct work_gpu *gpu)
{
	return reader->work_periods->gpu_count == 1 ? 0 : gpu->id;
}

static struct track_cursor *add_cursor(struct reader *reader, const struct work_gpu *gpu,
				       enum track_kind kind)
{
	uint64_t serial = FIRST_SERIAL + reader->work_periods->cursor_count++;
	struct track_cursor *cursor =
		cursor_get(&reader->aggregator, kind, id_of(reader, gpu), serial, NAME_BUSY);
	cursor->looks_forward = cursor->is_derived = true;
	cursor->track->unit = "%";
	cursor->track->description = "From the work periods that the driver reports for each uid.";
	cursor->track->process_serial = kind == TRACK_PROCESS_COUNTER ? serial : 0;
	return cursor;
}

static void put_share(struct reader *reader, struct work_user *user, int64_t begin_ns,
		      int64_t end_ns, double percent)
{
	bool holds_zero =
		user->cursor && user->cursor->value == 0 && user->cursor->time_ns != NO_TIME;
	if (user->uid == 0 || (percent == 0 && (!user->cursor || holds_zero)))
		return;
	const char *package = packages_of_uid(reader, user->uid);
	int32_t pid = packages_pid_at(reader, package, end_ns);
	pid = pid ? pid : PID_OF_UID(user->uid);
	if (!user->cursor || user->cursor->track->pid != pid) {
		if (user->cursor)
			cursor_close(&reader->aggregator, user->cursor, begin_ns);
		user->cursor = add_cursor(reader, user->gpu, TRACK_PROCESS_COUNTER);
		user->cursor->track->pid = pid;
		user->cursor->track->process = package;
	}
	cursor_put(&reader->aggregator, user->cursor, begin_ns, percent);
}

static void count_work(struct work_user *user, int64_t until_ns)
{
	user->active_ns += user->share * (double)(until_ns - user->until_ns);
	user->until_ns = until_ns;
}

static void end_slot(struct reader *reader, struct work_gpu *gpu, int64_t end_ns)
{
	double sum = 0, largest = 0;
	array_for_each(struct map_entry *, entry, &gpu->users.entries) {
		struct work_user *user = (*entry)->value;
		count_work(user, end_ns);
		double percent = fmin(100, 100 * user->active_ns / (double)(end_ns - gpu->slot_ns));
		user->active_ns = 0;
		put_share(reader, user, gpu->slot_ns, end_ns, percent);
		sum = fmin(100, sum + percent);
		largest = fmax(largest, percent);
	}
	cursor_put(&reader->aggregator, gpu->cursor, gpu->slot_ns,
		   sum - largest <= WIDEST_DOUBT_PERCENT ? sum : NAN);
	gpu->slot_ns = end_ns;
}

static void start_following(struct reader *reader, struct work_gpu *gpu, int64_t time_ns)
{
	if (!gpu->cursor)
		gpu->cursor = add_cursor(reader, gpu, TRACK_COUNTER);
	gpu->is_followed = true;
	gpu->slot_ns = time_ns;
	array_for_each(struct map_entry *, entry, &gpu->users.entries)
		((struct work_user *)(*entry)->value)->until_ns = time_ns;
}

void work_periods_replay(struct reader *reader, const struct sorted_event *event)
{
	struct work_user *user = event->subject;
	struct work_gpu *gpu = user->gpu;
	/* A driver reports a period after it ends, so the first may be older than the trace. */
	int64_t time_ns = gpu->last_ns = MAX(event->time_ns, reader->run->origin_ns);
	if (!gpu->is_followed)
		start_following(reader, gpu, time_ns);
	if (time_ns - gpu->slot_ns >= SLOT_NS)
		end_slot(reader, gpu, gpu->slot_ns + SLOT_NS);
	/* Nothing changed in the further slots up to this event's, so they count as one. */
	if (time_ns - gpu->slot_ns >= SLOT_NS)
		end_slot(reader, gpu, time_ns - (time_ns - gpu->slot_ns) % SLOT_NS);

	count_work(user, time_ns);
	user->open_count += signbit(event->value) ? -1 : 1;
	user->share = user->open_count > 0 ? fmax(user->share + event->value, 0) : 0;
}

/* The work after the last period may not have been reported yet, so it is unknown. */
void work_periods_end(struct reader *reader)
{
	for (size_t i = 0; i < reader->work_periods->gpu_count; i++) {
		struct work_gpu *gpu = &reader->work_periods->gpus[i];
		if (!gpu->is_followed)
			continue;
		gpu->is_followed = false;
		if (gpu->last_ns > gpu->slot_ns)
			end_slot(reader, gpu, gpu->last_ns);
		array_for_each(struct map_entry *, entry, &gpu->users.entries) {
			struct work_user *user = (*entry)->value;
			if (user->cursor)
				cursor_close(&reader->aggregator, user->cursor, gpu->last_ns);
		}
		cursor_close(&reader->aggregator, gpu->cursor, gpu->last_ns);
		gpu->cursor->has_values = gpu->cursor->track->series.total.weight > 0;
	}
}
