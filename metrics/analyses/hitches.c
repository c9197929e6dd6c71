#include "metrics/analyses/hitches.h"

#include "base/clock.h"
#include "base/util.h"
#include "metrics/sort.h"

/* An app's first frames compile shaders and upload textures, and its window is still opening. */
#define WARM_UP_FRAMES 4
#define WARM_UP_NS (500 * NS_PER_MS)

/* Where the frame rate changes by this much, the scene has, and a short pause is expected. */
#define SCENE_RATIO 1.5
#define SCENE_LEAST_CHANGE_NS (NS_PER_MS / 2)
#define SCENE_PAUSE_NS (500 * NS_PER_MS)

#define STALL_NS (100 * NS_PER_MS)
#define STALL_RATIO 5

/* Hitches whose lengths differ by this factor are taken to have different causes. */
#define APART_RATIO 3

#define LEAST_REGULAR_STUTTER 8 /* so many regular hitches are stutter; fewer may be chance */
#define LEAST_REGULAR_FRAME_NS (12 * NS_PER_MS)
#define REGULAR_TOLERANCE 0.15
#define REGULAR_SHARE 0.7

/* Any machine has the odd hitch. So many, so long, within such a time are stutter. */
static const struct stutter_level {
	size_t count;
	int64_t interval_ns, excess_ns, within_ns;
} stutter_levels[] = {
	{ 2, STALL_NS, 80 * NS_PER_MS, 60 * NS_PER_S },
	{ 3, 45 * NS_PER_MS, 28 * NS_PER_MS, 30 * NS_PER_S },
	{ 8, 25 * NS_PER_MS, 0, 30 * NS_PER_S },
};

static bool changes_scene(const struct hitch *hitch)
{
	int64_t faster_ns = MIN(hitch->usual_before_ns, hitch->usual_after_ns);
	int64_t slower_ns = MAX(hitch->usual_before_ns, hitch->usual_after_ns);
	return faster_ns != FRAME_UNKNOWN && slower_ns - faster_ns >= SCENE_LEAST_CHANGE_NS &&
	       (double)slower_ns >= SCENE_RATIO * (double)faster_ns;
}

static bool is_expected(const struct hitch *hitch)
{
	int64_t interval_ns = hitch->frame.interval_ns;
	return hitch->frames_before < WARM_UP_FRAMES ||
	       ((double)hitch->frames_before * (double)hitch->usual_ns < WARM_UP_NS &&
		interval_ns < STALL_NS) ||
	       (changes_scene(hitch) && interval_ns < SCENE_PAUSE_NS);
}

static int compare_lengths(const void *left, const void *right)
{
	int64_t a = hitch_excess_ns(*(const struct hitch *const *)left);
	int64_t b = hitch_excess_ns(*(const struct hitch *const *)right);
	return (a < b) - (a > b);
}

static int64_t start_ns(const struct hitch *hitch)
{
	return frame_end_ns(&hitch->frame) - hitch->frame.interval_ns;
}

static int compare_starts(const void *left, const void *right)
{
	int64_t a = start_ns(*(const struct hitch *const *)left);
	int64_t b = start_ns(*(const struct hitch *const *)right);
	return (a > b) - (a < b);
}

static int compare_times(const void *left, const void *right)
{
	int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
	return (a > b) - (a < b);
}

/* `hitches` are in time order. */
static bool reach_level(const struct array *hitches, const struct stutter_level *level)
{
	struct array starts = { 0 };
	bool reaches = false;
	array_for_each(const struct hitch *const, hitch, hitches) {
		if ((*hitch)->frame.interval_ns < level->interval_ns ||
		    hitch_excess_ns(*hitch) < level->excess_ns)
			continue;
		array_append(&starts, &(int64_t){ start_ns(*hitch) }, sizeof(int64_t));
		const int64_t *all = starts.data;
		size_t count = array_count(&starts, int64_t);
		reaches |= count >= level->count &&
			   all[count - 1] - all[count - level->count] <= level->within_ns;
	}
	array_finish(&starts);
	return reaches;
}

/* If not all were kept, the one before a hitch in the list may not be the one before it in time. */
static int64_t find_period_ns(const struct array *hitches, bool are_all_kept)
{
	const struct hitch *const *all = hitches->data;
	size_t count = array_count(hitches, const struct hitch *), regular = 0;
	if (count < HITCHES_LEAST_REGULAR)
		return 0;
	int64_t *gaps_ns = xcalloc(count - 1, sizeof(*gaps_ns));
	for (size_t i = 1; i < count; i++)
		gaps_ns[i - 1] = are_all_kept ? start_ns(all[i]) - start_ns(all[i - 1])
					      : all[i]->since_last_ns;
	qsort(gaps_ns, count - 1, sizeof(*gaps_ns), compare_times);
	int64_t period_ns = gaps_ns[(count - 1) / 2];
	for (size_t i = 0; i < count - 1; i++)
		regular += (double)llabs(gaps_ns[i] - period_ns) <=
			   REGULAR_TOLERANCE * (double)period_ns;
	free(gaps_ns);
	return (double)regular >= REGULAR_SHARE * (double)(count - 1) ? period_ns : 0;
}

/*
 * `hitches` has the longest first. Counts those that make up half of the time lost, and the rest
 * that are not much shorter than these.
 */
static size_t count_major(const struct hitch *const *hitches, size_t count)
{
	double lost_ns = 0, so_far_ns = 0;
	for (size_t i = 0; i < count; i++)
		lost_ns += (double)hitch_excess_ns(hitches[i]);
	int64_t typical_ns = 0;
	size_t major = 0;
	for (; major < count; major++) {
		int64_t excess_ns = hitch_excess_ns(hitches[major]);
		if (2 * so_far_ns < lost_ns)
			typical_ns = excess_ns;
		else if (APART_RATIO * excess_ns < typical_ns)
			break;
		so_far_ns += (double)excess_ns;
	}
	return major;
}

/* Fills in the stutter that the major hitches make, or else all of them. The longest is first. */
static bool find_stutter(struct hitch_study *study, const struct hitch *const *hitches,
			 size_t count, uint64_t not_kept)
{
	for (size_t major = count_major(hitches, count); count > 0; major = count) {
		array_append(&study->stutter, hitches, major * sizeof(const struct hitch *));
		array_sort(&study->stutter, sizeof(const struct hitch *), compare_starts);
		bool has_all = major == count;
		study->count = major + (has_all ? not_kept : 0);
		study->minor_count = count + not_kept - study->count;
		study->period_ns = find_period_ns(&study->stutter, !has_all || not_kept == 0);
		bool stutters = study->period_ns && major >= LEAST_REGULAR_STUTTER &&
				hitches[major / 2]->frame.interval_ns >= LEAST_REGULAR_FRAME_NS;
		for (size_t i = 0; i < ARRAY_LEN(stutter_levels) && !stutters; i++)
			stutters = reach_level(&study->stutter, &stutter_levels[i]);
		if (stutters)
			return true;
		array_finish(&study->stutter);
		if (has_all)
			break;
	}
	return false;
}

struct hitch_study hitches_study(const struct pacing *pacing)
{
	struct hitch_study study = { 0 };
	struct array unexpected = { 0 };
	array_for_each(const struct hitch, hitch, &pacing->hitches) {
		if (!is_expected(hitch))
			array_add_pointer(&unexpected, hitch);
	}
	if (!unexpected.data)
		return study;
	array_sort(&unexpected, sizeof(const struct hitch *), compare_lengths);
	const struct hitch *const *all = unexpected.data;
	size_t count = array_count(&unexpected, const struct hitch *);
	uint64_t not_kept = pacing->hitch_count - array_count(&pacing->hitches, struct hitch);

	bool has_freeze =
		all[0]->frame.interval_ns >= MAX(STALL_NS, STALL_RATIO * all[0]->usual_ns);
	size_t apart = has_freeze && (count == 1 || hitch_excess_ns(all[0]) >=
							    APART_RATIO * hitch_excess_ns(all[1]));
	bool stutters = find_stutter(&study, all + apart, count - apart, not_kept);
	if (apart || (has_freeze && !stutters))
		study.stall = all[0];
	array_finish(&unexpected);
	return study;
}
