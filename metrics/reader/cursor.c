#include "metrics/reader/cursor.h"

#include <stdlib.h>

#include "metrics/sort.h"

/* Counters share their detail: each has half from 17 of them, down to an eighth from 65. */
#define COUNTERS_IN_FULL_DETAIL 16
#define MAX_DETAIL_HALVINGS 3

/* A rate has no mean if its gaps, at its highest value, would add this much to its sum. */
#define MOST_HIDDEN_SHARE 0.03

static unsigned detail_halvings(size_t counter_count)
{
	unsigned halvings = 0;
	for (size_t room = COUNTERS_IN_FULL_DETAIL;
	     room < counter_count && halvings < MAX_DETAIL_HALVINGS; room *= 2)
		halvings++;
	return halvings;
}

static size_t detail_of(const struct aggregator *aggregator, const struct track *track)
{
	const struct read_request *request = aggregator->plan.request;
	if (track->kind == TRACK_FREQUENCY)
		return request->main_detail;
	if (request->detail == 0 || role_is_common(role_of_name(track->name)))
		return request->detail;
	return request->detail >> detail_halvings(aggregator->counter_count);
}

static void count_counter(struct aggregator *aggregator)
{
	size_t count = ++aggregator->counter_count;
	if (detail_halvings(count) == detail_halvings(count - 1))
		return;
	array_for_each(struct map_entry *, entry, &aggregator->cursors.entries) {
		struct track *track = ((struct track_cursor *)(*entry)->value)->track;
		if (track && track->series.detail)
			track->series.detail = MAX(detail_of(aggregator, track), 1);
	}
}

struct track_cursor *cursor_get(struct aggregator *aggregator, enum track_kind kind, int32_t gpu_id,
				uint64_t owner, const char *name)
{
	struct map_key key = cursor_key(kind, gpu_id, owner, name);
	struct track_cursor *cursor =
		store_enter(aggregator->run, &aggregator->cursors, key, sizeof(*cursor));
	if (cursor->track)
		return cursor;

	struct run *run = aggregator->run;
	struct track *track = xcalloc(1, sizeof(*track));
	run->memory_left -= (int64_t)sizeof(*track);
	*track = (struct track){ .kind = kind,
				 .gpu_id = gpu_id,
				 .name = name,
				 .unit = "",
				 .description = "",
				 .held = TALLY_EMPTY };
	if (kind == TRACK_COUNTER)
		count_counter(aggregator);
	series_init(&track->series, HISTOGRAM_COUNTER_PRECISION, &run->memory_left);
	track->series.detail = detail_of(aggregator, track);
	/* Once the bounds are known, a short-lived process needs only a bucket or two. */
	track->series.timeline.shift =
		timeline_shift_for(run->begin_ns, run->end_ns, SERIES_BUCKETS);

	*cursor = (struct track_cursor){ .time_ns = NO_TIME,
					 .looks_forward = kind != TRACK_COUNTER,
					 .order = map_count(&aggregator->cursors),
					 .sleep.awake_hz = TALLY_EMPTY,
					 .track = track };
	return cursor;
}

struct track_cursor *cursor_of_device(struct aggregator *aggregator, enum track_kind kind,
				      int32_t gpu_id)
{
	bool is_memory = kind == TRACK_MEMORY;
	struct track_cursor *cursor =
		cursor_get(aggregator, kind, gpu_id, 0, is_memory ? NAME_MEMORY : NAME_FREQUENCY);
	cursor->track->unit = is_memory ? "B" : "Hz";
	return cursor;
}

static void add_held(struct tally *held, double value, int64_t duration_ns)
{
	double weight = (double)duration_ns;
	tally_merge(held, &(struct tally){ value, value, value * weight, weight, weight });
}

void cursor_hold(struct aggregator *aggregator, struct track_cursor *cursor, int64_t until_ns)
{
	int64_t begin_ns = cursor->time_ns, end_ns = until_ns;
	if (begin_ns == NO_TIME)
		return;
	cursor->time_ns = until_ns;
	if (!isfinite(cursor->value) || !plan_clip(&aggregator->plan, &begin_ns, &end_ns) ||
	    !store_has_memory(aggregator->run))
		return;

	struct track *track = cursor->track;
	int64_t duration_ns = end_ns - begin_ns;
	bool is_measured = cursor->gap_depth == 0 && !cursor->is_stale;
	add_held(&track->held, cursor->value, duration_ns);
	if (is_measured)
		series_add(&track->series, begin_ns, end_ns, cursor->value, duration_ns);
	if (track->kind == TRACK_FREQUENCY) {
		int64_t freq_khz = (int64_t)(cursor->value / HZ_PER_KHZ);
		struct residency *residency = store_enter(aggregator->run, &cursor->residency,
							  MAP_KEY(freq_khz, 0), sizeof(*residency));
		residency->freq_khz = freq_khz;
		residency->held_ns += duration_ns;
		residency->measured_ns += is_measured ? duration_ns : 0;
		if (is_measured && freq_khz > 0 && cursor->sleep.depth == 0)
			add_held(&cursor->sleep.awake_hz, cursor->value, duration_ns);
	}
}

void cursor_change_sleep(struct aggregator *aggregator, struct track_cursor *cursor,
			 int64_t time_ns, int change)
{
	cursor_hold(aggregator, cursor, time_ns);
	int64_t begin_ns = cursor->sleep.since_ns, end_ns = time_ns;
	if (cursor->sleep.depth > 0 && plan_clip(&aggregator->plan, &begin_ns, &end_ns))
		cursor->sleep.total_ns += end_ns - begin_ns;
	cursor->sleep.since_ns = time_ns;
	cursor->sleep.depth += change;
}

/*
 * The time at a clock of 0 is what the figures hold. The gaps begin a tick earlier, and tell the
 * sleep only where the clock is missing for most of it.
 */
static void list_sleep(struct run *run, const struct track_cursor *cursor)
{
	const struct residency *lowest = cursor->track->residency.data;
	int64_t stopped_ns = lowest && lowest->freq_khz == 0 ? lowest->measured_ns : 0;
	int64_t gaps_ns = cursor->sleep.total_ns;
	struct gpu_sleep sleep = { cursor->track->gpu_id,
				   stopped_ns >= gaps_ns / 2 ? stopped_ns : gaps_ns,
				   tally_mean(cursor->sleep.awake_hz) };
	if (sleep.total_ns > 0)
		array_append(&run->sleeps, &sleep, sizeof(sleep));
}

void cursor_close(struct aggregator *aggregator, struct track_cursor *cursor, int64_t time_ns)
{
	if (cursor->looks_forward && cursor->time_ns != NO_TIME && cursor->time_ns <= time_ns) {
		cursor_hold(aggregator, cursor, time_ns);
		/* Perfetto gives a process's last value one more nanosecond. */
		if (cursor->track->kind == TRACK_PROCESS_MEMORY &&
		    time_ns >= aggregator->plan.begin_ns && time_ns < aggregator->plan.end_ns)
			add_held(&cursor->track->held, cursor->value, 1);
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
	const struct track_cursor *a = (*(struct map_entry *const *)left)->value;
	const struct track_cursor *b = (*(struct map_entry *const *)right)->value;
	if (a->track->gpu_id != b->track->gpu_id)
		return a->track->gpu_id < b->track->gpu_id ? -1 : 1;
	if (a->track->kind != b->track->kind)
		return a->track->kind < b->track->kind ? -1 : 1;
	if (a->track->pid != b->track->pid)
		return a->track->pid < b->track->pid ? -1 : 1;
	if (a->track->tid != b->track->tid)
		return a->track->tid < b->track->tid ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

static void hand_over(struct aggregator *aggregator, struct track_cursor *cursor)
{
	struct track *track = cursor->track;
	cursor_close(aggregator, cursor, aggregator->run->last_ns);
	if (store_has_memory(aggregator->run))
		series_flush(&track->series);
	struct tally total = track->series.total;
	/* A rate that only ever read 0 may have done all its work in the gaps, so their length
	 * counts. */
	double bearable_ns =
		MOST_HIDDEN_SHARE * (total.max > 0 ? total.sum / total.max : total.weight);
	track->series.withholds_mean = cursor->is_rate && cursor->lost_ns > bearable_ns;
	if (cursor->is_unnamed) {
		char name[32];
		format_into(name, sizeof(name), "counter %u", cursor->unnamed_id);
		track->name = store_string(aggregator->run, name);
	}
	array_for_each(struct map_entry *, entry, &cursor->residency.entries)
		array_append(&track->residency, (*entry)->value, sizeof(struct residency));
	array_sort(&track->residency, sizeof(struct residency), compare_residency);
	map_finish(&cursor->residency, free);
	if (track->kind == TRACK_FREQUENCY)
		list_sleep(aggregator->run, cursor);

	/* A counter that was all gaps is listed as such; a process outside the window is not. */
	bool is_in_window = track->held.min <= track->held.max;
	if (track->kind == TRACK_COUNTER ? cursor->has_values : is_in_window)
		array_add_pointer(track->kind == TRACK_SYSTEM_COUNTER
					  ? &aggregator->run->system_tracks
					  : &aggregator->run->tracks,
				  track);
	else
		track_destroy(track);
}

void cursors_finish(struct aggregator *aggregator)
{
	array_sort(&aggregator->cursors.entries, sizeof(struct map_entry *), compare_cursors);
	array_for_each(struct map_entry *, entry, &aggregator->cursors.entries)
		hand_over(aggregator, (*entry)->value);
	map_finish(&aggregator->cursors, free);
}
