#include "metrics/reader/cursor.h"

#include <stdlib.h>

#include "metrics/sort.h"

/* Counters share their detail: each has half from 17 of them, down to an eighth from 65. */
#define COUNTERS_IN_FULL_DETAIL 16
#define MAX_DETAIL_HALVINGS 3

static size_t detail_of(const struct reader *reader, const struct track *track)
{
	const struct read_request *request = reader->plan.request;
	if (track->kind == TRACK_FREQUENCY)
		return request->main_detail;
	unsigned halvings = 0;
	while (halvings < MAX_DETAIL_HALVINGS &&
	       reader->counter_count > (size_t)COUNTERS_IN_FULL_DETAIL << halvings)
		halvings++;
	return role_of_name(track->name) != ROLE_NONE ? request->detail
						      : request->detail >> halvings;
}

static void count_counter(struct reader *reader)
{
	if (++reader->counter_count > COUNTERS_IN_FULL_DETAIL << MAX_DETAIL_HALVINGS)
		return;
	array_for_each(struct map_entry *, entry, &reader->cursors.entries) {
		struct track *track = ((struct cursor *)(*entry)->value)->track;
		if (track && track->series.detail)
			track->series.detail = MAX(detail_of(reader, track), 1);
	}
}

struct cursor *cursor_get(struct reader *reader, enum track_kind kind, int32_t gpu_id,
			  uint64_t owner, const char *name)
{
	struct map_key key = { owner, (uint64_t)kind << 32 | (uint32_t)gpu_id, name, strlen(name) };
	struct cursor *cursor = reader_enter(reader, &reader->cursors, key, sizeof(*cursor));
	if (cursor->track)
		return cursor;

	struct run *run = reader->run;
	struct track *track = xcalloc(1, sizeof(*track));
	run->memory_left -= (int64_t)sizeof(*track);
	*track = (struct track){ .kind = kind,
				 .gpu_id = gpu_id,
				 .name = name,
				 .unit = "",
				 .description = "",
				 .held = TALLY_EMPTY };
	if (kind == TRACK_COUNTER)
		count_counter(reader);
	series_init(&track->series, HISTOGRAM_COUNTER_PRECISION, &run->memory_left);
	track->series.detail = detail_of(reader, track);
	/* Once the bounds are known, a short-lived process needs only a bucket or two. */
	track->series.timeline.shift =
		timeline_shift_for(run->begin_ns, run->end_ns, SERIES_BUCKETS);

	*cursor = (struct cursor){ .time_ns = NO_TIME,
				   .looks_forward = kind != TRACK_COUNTER,
				   .order = map_count(&reader->cursors),
				   .track = track };
	return cursor;
}

static void add_held(struct track *track, double value, int64_t duration_ns)
{
	double weight = (double)duration_ns;
	tally_merge(&track->held, &(struct tally){ value, value, value * weight, weight, weight });
}

void cursor_hold(struct reader *reader, struct cursor *cursor, int64_t until_ns)
{
	int64_t begin_ns = cursor->time_ns, end_ns = until_ns;
	if (begin_ns == NO_TIME)
		return;
	cursor->time_ns = until_ns;
	if (!isfinite(cursor->value) || !plan_clip(&reader->plan, &begin_ns, &end_ns) ||
	    !reader_has_memory(reader))
		return;

	struct track *track = cursor->track;
	int64_t duration_ns = end_ns - begin_ns;
	bool is_measured = cursor->gap_depth == 0 && !cursor->is_stale;
	add_held(track, cursor->value, duration_ns);
	if (is_measured)
		series_add(&track->series, begin_ns, end_ns, cursor->value, duration_ns);
	if (track->kind == TRACK_FREQUENCY) {
		int64_t freq_khz = (int64_t)(cursor->value / HZ_PER_KHZ);
		struct residency *residency = reader_enter(
			reader, &cursor->residency, MAP_KEY(freq_khz, 0), sizeof(*residency));
		residency->freq_khz = freq_khz;
		residency->held_ns += duration_ns;
		residency->measured_ns += is_measured ? duration_ns : 0;
	}
}

void cursor_close(struct reader *reader, struct cursor *cursor, int64_t time_ns)
{
	cursor_end_streak(cursor);
	if (cursor->looks_forward && cursor->time_ns != NO_TIME && cursor->time_ns <= time_ns) {
		cursor_hold(reader, cursor, time_ns);
		/* Perfetto gives a process's last value one more nanosecond. */
		if (cursor->track->kind == TRACK_PROCESS_MEMORY &&
		    time_ns >= reader->plan.begin_ns && time_ns < reader->plan.end_ns)
			add_held(cursor->track, cursor->value, 1);
	}
	cursor->time_ns = NO_TIME;
}

static int compare_residency(const void *left, const void *right)
{
	const struct residency *a = left, *b = right;
	return a->freq_khz < b->freq_khz ? -1 : 1;
}

static int compare_cursors(const void *left, const void *right)
{
	const struct cursor *a = (*(struct map_entry *const *)left)->value;
	const struct cursor *b = (*(struct map_entry *const *)right)->value;
	if (a->track->gpu_id != b->track->gpu_id)
		return a->track->gpu_id < b->track->gpu_id ? -1 : 1;
	if (a->track->kind != b->track->kind)
		return a->track->kind < b->track->kind ? -1 : 1;
	if (a->track->pid != b->track->pid)
		return a->track->pid < b->track->pid ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

static void hand_over(struct reader *reader, struct cursor *cursor)
{
	struct track *track = cursor->track;
	cursor_close(reader, cursor, reader->run->last_ns);
	if (reader_has_memory(reader))
		series_flush(&track->series);
	if (cursor->is_unnamed) {
		char name[32];
		format_into(name, sizeof(name), "counter %u", cursor->unnamed_id);
		track->name = reader_string(reader, name);
	}
	array_for_each(struct map_entry *, entry, &cursor->residency.entries)
		array_append(&track->residency, (*entry)->value, sizeof(struct residency));
	array_sort(&track->residency, sizeof(struct residency), compare_residency);
	map_finish(&cursor->residency, free);

	/* A counter that was all gaps is listed as such; a process outside the window is not. */
	bool is_in_window = track->held.min <= track->held.max;
	if (track->kind == TRACK_COUNTER ? cursor->has_values : is_in_window)
		array_add_pointer(&reader->run->tracks, track);
	else
		track_destroy(track);
}

void cursors_finish(struct reader *reader)
{
	array_sort(&reader->cursors.entries, sizeof(struct map_entry *), compare_cursors);
	array_for_each(struct map_entry *, entry, &reader->cursors.entries)
		hand_over(reader, (*entry)->value);
	map_finish(&reader->cursors, free);
}
