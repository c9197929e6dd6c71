#include "metrics/findings/findings.h"

#include "base/clock.h"
#include "metrics/findings/memory.h"
#include "metrics/findings/wording.h"
#include "metrics/sort.h"

/* A change has to last this long, on both sides. */
#define LEAST_STRETCH_NS NS_PER_S
#define LEAST_STRETCH_BUCKETS 3
#define LEAST_STRETCH_FRAMES 3

#define LEAST_FRAMES 30
#define LEAST_STALL_NS (100 * NS_PER_MS)
#define LEAST_STALL_RATIO 5

#define MOST_APPS 3
#define MOST_GPUS 64
#define MOST_CHANGES 4 /* of one app */

/* Those that start a new stretch, the most exact first. */
static const enum quantity watched[MAX_SIGNALS] = { FREQUENCY_LIMIT, GPU_TIME, INTERVAL,
						    FREQUENCY };
static const enum quantity watched_without_frames[MAX_SIGNALS] = { FREQUENCY_LIMIT, FREQUENCY,
								   OWN_BUSY, BUSY };

struct study {
	struct run *run;
	struct subject *subject;
	const enum quantity *watched;
	size_t count;
	struct segment segments[FINDINGS_BUCKETS];
};

static double least_ratio(enum quantity quantity)
{
	bool is_clock = quantity == FREQUENCY || quantity == FREQUENCY_LIMIT;
	return is_clock ? NOTABLE_CLOCK_RATIO : NOTABLE_RATIO;
}

static void cut_into_segments(struct study *study)
{
	const struct subject *subject = study->subject;
	study->watched = subject->frames ? watched : watched_without_frames;
	struct signal signals[MAX_SIGNALS];
	for (size_t i = 0; i < MAX_SIGNALS; i++)
		signals[i] = (struct signal){ subject->values[study->watched[i]],
					      least_ratio(study->watched[i]) };
	size_t least_length = (size_t)(LEAST_STRETCH_NS >> subject->grid.shift) + 1;
	study->count = segments_find(signals, MAX_SIGNALS, subject->grid.count,
				     MAX(least_length, LEAST_STRETCH_BUCKETS), study->segments);
}

/* One very long frame fills many buckets, but is a stall and not a stretch of slow frames. */
static bool blank_out_stalls(struct study *study)
{
	struct subject *subject = study->subject;
	bool found = false;
	for (const struct segment *segment = study->segments;
	     segment < study->segments + study->count; segment++) {
		struct segment inside = { segment->first + 1, segment->end - 1 };
		double frames = grid_tally(&subject->grid, &subject->frames->cpu_ms, inside).weight;
		if (frames == 0 || frames >= LEAST_STRETCH_FRAMES)
			continue;
		for (size_t i = segment->first; i < segment->end; i++)
			subject->values[GPU_TIME][i] = subject->values[CPU_TIME][i] =
				subject->values[INTERVAL][i] = subject->values[CYCLES][i] = NAN;
		found = true;
	}
	return found;
}

static struct change compare_segments(const struct study *study, size_t before, size_t after)
{
	struct change change = {
		.before = subject_levels(study->subject, study->segments[before]),
		.after = subject_levels(study->subject, study->segments[after]),
	};
	change.rival = subject_rival(study->subject, change.before.segment, change.after.segment);
	change.cause = verdict_on_change(&change);
	return change;
}

/* When a segment starts. The mean of a bucket that holds a step says where in it the step is. */
static int64_t start_of(const struct study *study, size_t index)
{
	const struct subject *subject = study->subject;
	size_t bucket = study->segments[index].first;
	for (size_t i = 0; i < MAX_SIGNALS; i++) {
		const double *values = subject->values[study->watched[i]];
		double before = median_of(values, study->segments[index - 1]);
		double after = median_of(values, study->segments[index]);
		if (!(fmax(before / after, after / before) >= least_ratio(study->watched[i])) ||
		    isnan(values[bucket - 1] + values[bucket]))
			continue;
		int64_t time_ns = grid_time(&subject->grid, bucket - 1);
		for (size_t j = bucket - 1; j <= bucket; j++) {
			double share_before =
				fmin(fmax((after - values[j]) / (after - before), 0), 1);
			int64_t width_ns =
				grid_time(&subject->grid, j + 1) - grid_time(&subject->grid, j);
			time_ns += (int64_t)(share_before * (double)width_ns);
		}
		return time_ns;
	}
	return grid_time(&subject->grid, bucket);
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
static size_t follow_change(const struct study *study, size_t first, struct change *change)
{
	size_t worst = first, last = first;
	for (; last + 1 < study->count; last++) {
		struct change step = compare_segments(study, last, last + 1);
		struct change whole = compare_segments(study, first - 1, last + 1);
		bool has_new_cause = step.cause != CAUSE_NONE && step.cause != change->cause;
		if (whole.cause != change->cause || has_new_cause)
			break;
		if (step.cause == change->cause && harm_of(&whole) >= harm_of(change)) {
			*change = whole;
			worst = last + 1;
		}
	}
	change->first_ns = start_of(study, first);
	change->last_ns = start_of(study, worst);
	if (last + 1 < study->count &&
	    compare_segments(study, first - 1, last + 1).cause == CAUSE_NONE)
		change->undone_ns = start_of(study, last + 1);
	return last;
}

/* Every app on a GPU feels the same throttling. */
static bool is_told_already(const struct study *study, const struct change *change)
{
	array_for_each(const struct finding, finding, &study->run->findings) {
		if (change->cause == CAUSE_THROTTLING &&
		    strcmp(finding->kind, KIND_THROTTLING) == 0 &&
		    finding->gpu_id == study->subject->gpu_id &&
		    finding->pid != study->subject->pid)
			return true;
	}
	return false;
}

/* Returns false if nothing got worse. */
static bool find_changes(const struct study *study)
{
	struct array changes = { 0 };
	for (size_t i = 1; i < study->count; i++) {
		struct change change = compare_segments(study, i - 1, i);
		if (change.cause == CAUSE_NONE)
			continue;
		i = follow_change(study, i, &change);
		array_append(&changes, &change, sizeof(change));
	}
	array_sort(&changes, sizeof(struct change), compare_harm);

	const struct change *all = changes.data;
	size_t count = array_count(&changes, struct change);
	for (size_t i = 0; i < MIN(count, MOST_CHANGES); i++) {
		if (!is_told_already(study, &all[i]))
			word_change(study->run, study->subject, &all[i]);
	}
	array_finish(&changes);
	return count > 0;
}

static void find_steady_limit(const struct study *study)
{
	const struct subject *subject = study->subject;
	struct change whole = { .after = subject_levels(
					subject, (struct segment){ 0, subject->grid.count }) };
	whole.before = whole.after;
	whole.rival = subject_rival(subject, (struct segment){ 0, 0 }, whole.after.segment);
	whole.first_ns = grid_time(&subject->grid, whole.after.segment.first);
	whole.cause = verdict_on_steady_run(&whole);
	if (whole.cause != CAUSE_NONE)
		word_steady_run(study->run, subject, &whole);
}

static void find_stall(const struct study *study)
{
	const struct subject *subject = study->subject;
	const struct frame *slowest = &subject->frames->slowest;
	if (slowest->interval_ns < LEAST_STALL_NS)
		return;

	/* In a slow stretch, slow frames are the rule. A stall can itself be most of a stretch. */
	int64_t begin_ns = slowest->cpu_begin_ns + slowest->cpu_ns - slowest->interval_ns;
	int64_t reach_ns = MAX(slowest->interval_ns, INT64_C(2) << subject->grid.shift);
	struct tally around =
		timeline_tally(&subject->frames->interval_ms.timeline,
			       MAX(begin_ns - 2 * reach_ns, 0), begin_ns + 3 * reach_ns);
	double stall_ms = (double)slowest->interval_ns / 1e6;
	double usual_ms =
		fmax(histogram_percentile(&subject->frames->interval_ms.histogram, 50),
		     around.weight > 2 ? (around.sum - stall_ms) / (around.weight - 1) : 0);
	if (stall_ms >= LEAST_STALL_RATIO * usual_ms)
		word_stall(study->run, subject, usual_ms);
}

/* An app that ends also stops drawing, so this takes the recorder's word that it was overdue. */
static void find_hangs(struct run *run)
{
	struct map apps = { 0 }; /* by pid: the struct frames of the last process to draw with it */
	array_for_each(struct frames *const, frames, &run->frames) {
		if ((*frames)->pass)
			continue;
		struct map_entry *entry = map_enter(&apps, MAP_KEY((*frames)->pid, 0));
		const struct frames *other = entry->value;
		if (!other || other->last_end_ns < (*frames)->last_end_ns)
			entry->value = *frames;
	}
	array_for_each(const struct mark, mark, &run->marks) {
		struct map_entry *entry = map_search(&apps, MAP_KEY(mark->unfinished_pid, 0));
		const struct frames *frames = entry ? entry->value : NULL;
		if (mark->unfinished_pid && frames && frames->last_end_ns < mark->time_ns) {
			word_hang(run, frames);
			entry->value = NULL;
		}
	}
	map_finish(&apps, NULL);
}

static void study_subject(struct run *run, int32_t gpu_id, const struct frames *frames)
{
	struct study study = { run, .subject = subject_create(run, gpu_id, frames) };
	cut_into_segments(&study);
	if (frames && blank_out_stalls(&study))
		cut_into_segments(&study);
	if (!find_changes(&study) && frames)
		find_steady_limit(&study);
	if (frames)
		find_stall(&study);
	free(study.subject);
}

static double time_taken_ms(const void *element)
{
	const struct frames *frames = *(const struct frames *const *)element;
	return frames->gpu_ms.total.sum + frames->cpu_ms.total.sum;
}

static int compare_time_taken(const void *left, const void *right)
{
	return time_taken_ms(left) > time_taken_ms(right) ? -1 : 1;
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	return a->time_ns != b->time_ns ? (a->time_ns < b->time_ns ? -1 : 1)
					: strcmp(a->text, b->text);
}

void findings_add(struct run *run)
{
	struct array apps = { 0 };
	array_for_each(struct frames *const, frames, &run->frames) {
		if (!(*frames)->pass && (*frames)->count >= LEAST_FRAMES)
			array_add_pointer(&apps, *frames);
	}
	array_sort(&apps, sizeof(struct frames *), compare_time_taken);
	apps.size = MIN(apps.size, MOST_APPS * sizeof(struct frames *));

	struct map gpus = { 0 };
	array_for_each(struct frames *const, frames, &apps) {
		int32_t gpu_id = gpu_of_process(run, (*frames)->pid);
		map_enter(&gpus, MAP_KEY(gpu_id, 0));
		study_subject(run, gpu_id, *frames);
	}
	array_for_each(struct track *const, track, &run->tracks) {
		size_t studied = map_count(&gpus);
		map_enter(&gpus, MAP_KEY((*track)->gpu_id, 0));
		if (map_count(&gpus) > studied && studied < MOST_GPUS)
			study_subject(run, (*track)->gpu_id, NULL);
	}
	map_finish(&gpus, NULL);
	array_finish(&apps);

	find_hangs(run);
	find_memory_growth(run);
	array_sort(&run->findings, sizeof(struct finding), compare_findings);
}
