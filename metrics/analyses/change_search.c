#include "metrics/analyses/change_search.h"

#include "base/clock.h"
#include "metrics/sort.h"

/* A change has to last this long, on both sides. */
#define LEAST_STRETCH_NS NS_PER_S
#define LEAST_STRETCH_BUCKETS 3
#define LEAST_STRETCH_FRAMES 3

/* Those that start a new stretch, the most exact first. */
static const enum measure watched[MAX_SIGNALS] = { FREQUENCY_LIMIT, GPU_TIME, INTERVAL, FREQUENCY };
static const enum measure watched_without_frames[MAX_SIGNALS] = { FREQUENCY_LIMIT, FREQUENCY,
								  OWN_BUSY, BUSY };

struct change_search {
	struct workload *workload;
	cause_finder find_cause;
	const enum measure *watched;
	size_t count;
	struct segment segments[GRID_BUCKETS];
};

static double least_ratio(enum measure measure)
{
	bool is_clock = measure == FREQUENCY || measure == FREQUENCY_LIMIT;
	return is_clock ? NOTABLE_CLOCK_RATIO : NOTABLE_RATIO;
}

static void cut_into_segments(struct change_search *search)
{
	const struct workload *workload = search->workload;
	search->watched = workload->frames ? watched : watched_without_frames;
	struct segment_signal signals[MAX_SIGNALS];
	for (size_t i = 0; i < MAX_SIGNALS; i++)
		signals[i] = (struct segment_signal){ workload->values[search->watched[i]],
						      least_ratio(search->watched[i]) };
	size_t least_length = (size_t)(LEAST_STRETCH_NS >> workload->grid.shift) + 1;
	search->count = segments_find(signals, MAX_SIGNALS, workload->grid.count,
				      MAX(least_length, LEAST_STRETCH_BUCKETS), search->segments);
}

/* One very long frame fills many buckets, but is a stall and not a stretch of slow frames. */
static bool blank_out_stalls(struct change_search *search)
{
	struct workload *workload = search->workload;
	bool found = false;
	for (const struct segment *segment = search->segments;
	     segment < search->segments + search->count; segment++) {
		struct segment inside = { segment->first + 1, segment->end - 1 };
		double frames =
			grid_tally(&workload->grid, &workload->frames->interval_ms, inside).weight;
		if (frames == 0 || frames >= LEAST_STRETCH_FRAMES)
			continue;
		for (size_t i = segment->first; i < segment->end; i++)
			workload->values[GPU_TIME][i] = workload->values[CPU_TIME][i] =
				workload->values[INTERVAL][i] = workload->values[CYCLES][i] = NAN;
		found = true;
	}
	return found;
}

static struct change compare_segments(const struct change_search *search, size_t before,
				      size_t after)
{
	struct change change = {
		.workload = search->workload,
		.before = workload_levels(search->workload, search->segments[before]),
		.after = workload_levels(search->workload, search->segments[after]),
	};
	change.rival =
		workload_rival(search->workload, change.before.segment, change.after.segment);
	change.cause = search->find_cause(&change);
	return change;
}

/* When a segment starts. The mean of a bucket that holds a step says where in it the step is. */
static int64_t start_of(const struct change_search *search, size_t index)
{
	const struct workload *workload = search->workload;
	size_t bucket = search->segments[index].first;
	for (size_t i = 0; i < MAX_SIGNALS; i++) {
		const double *values = workload->values[search->watched[i]];
		double before = median_of(values, search->segments[index - 1]);
		double after = median_of(values, search->segments[index]);
		if (!(fmax(before / after, after / before) >= least_ratio(search->watched[i])) ||
		    isnan(values[bucket - 1] + values[bucket]))
			continue;
		int64_t time_ns = grid_time(&workload->grid, bucket - 1);
		for (size_t j = bucket - 1; j <= bucket; j++) {
			double share_before =
				fmin(fmax((after - values[j]) / (after - before), 0), 1);
			int64_t width_ns =
				grid_time(&workload->grid, j + 1) - grid_time(&workload->grid, j);
			time_ns += (int64_t)(share_before * (double)width_ns);
		}
		return time_ns;
	}
	return grid_time(&workload->grid, bucket);
}

static double harm_of(const struct change *change)
{
	double slowdown =
		fmax(change_ratio(change, INTERVAL), sqrt(change_ratio(change, GPU_TIME)));
	return fmax(fmax(slowdown, 1 / change_ratio(change, FREQUENCY_LIMIT)), 1);
}

static int compare_harm(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	if (harm_of(a) != harm_of(b))
		return harm_of(a) > harm_of(b) ? -1 : 1;
	return a->first_ns < b->first_ns ? -1 : 1;
}

/*
 * Follows what starts at a segment for as long as it has one cause, to its worst point, so that a
 * slide in many steps is one change. Returns the last segment that belongs to it.
 */
static size_t follow_change(const struct change_search *search, size_t first, struct change *change)
{
	size_t worst = first, last = first;
	for (; last + 1 < search->count; last++) {
		struct change step = compare_segments(search, last, last + 1);
		struct change whole = compare_segments(search, first - 1, last + 1);
		bool has_new_cause = step.cause && step.cause != change->cause;
		if (whole.cause != change->cause || has_new_cause)
			break;
		if (step.cause == change->cause && harm_of(&whole) >= harm_of(change)) {
			*change = whole;
			worst = last + 1;
		}
	}
	change->first_ns = start_of(search, first);
	change->last_ns = start_of(search, worst);
	if (last + 1 < search->count && !compare_segments(search, first - 1, last + 1).cause)
		change->undone_ns = start_of(search, last + 1);
	return last;
}

struct array changes_find(struct workload *workload, cause_finder find_cause)
{
	struct change_search search = { .workload = workload, .find_cause = find_cause };
	cut_into_segments(&search);
	if (workload->frames && blank_out_stalls(&search))
		cut_into_segments(&search);

	struct array changes = { 0 };
	for (size_t i = 1; i < search.count; i++) {
		struct change change = compare_segments(&search, i - 1, i);
		if (!change.cause)
			continue;
		i = follow_change(&search, i, &change);
		array_append(&changes, &change, sizeof(change));
	}
	array_sort(&changes, sizeof(struct change), compare_harm);
	return changes;
}
