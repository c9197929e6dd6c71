#include "metrics/pacing.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#include "base/clock.h"
#include "base/util.h"
#include "metrics/bits.h"
#include "metrics/sort.h"

#define GPU_QUEUE_FRAMES 2
#define KEPT_HITCHES 1024

/* A frame that comes this many places late still takes its own. */
#define REORDER_FRAMES 64
#define BATCH_FRAMES 384

/* PerfDog's limits are two and three frames of a film. */
#define JANK_NS (2 * NS_PER_S / 24)
#define BIG_JANK_NS (3 * NS_PER_S / 24)

#define VITALS_SLOW_NS (50 * NS_PER_MS)
#define VITALS_IGNORED_NS (60 * NS_PER_S)

/* A film on a 60 Hz display has frames of 33 and 50 ms, which stay under this ratio. */
#define JUMP_RATIO 1.75
#define LEAST_UNEVEN_JUMPS 12 /* in 32 frames */

void pacing_finish(struct pacing *pacing)
{
	array_finish(&pacing->worst);
	array_finish(&pacing->hitches);
	array_finish(&pacing->batch);
}

static void append(struct pacing *pacing, struct array *array, const void *item, size_t size)
{
	size_t capacity = array->capacity;
	array_append(array, item, size);
	*pacing->memory_left -= (int64_t)(array->capacity - capacity);
}

static void keep_if_worst(struct pacing *pacing, const struct frame_times *frame)
{
	size_t place = array_count(&pacing->worst, *frame);
	if (place < PACING_WORST_FRAMES)
		append(pacing, &pacing->worst, frame, sizeof(*frame));
	struct frame_times *worst = pacing->worst.data;
	for (; place > 0 && worst[place - 1].interval_ns < frame->interval_ns; place--) {
		if (place < PACING_WORST_FRAMES)
			worst[place] = worst[place - 1];
		worst[place - 1] = *frame;
	}
}

int hitch_compare_longest_first(const void *left, const void *right)
{
	const struct hitch *a = left, *b = right;
	return (a->frame.interval_ns < b->frame.interval_ns) -
	       (a->frame.interval_ns > b->frame.interval_ns);
}

static void keep_hitch(struct pacing *pacing, const struct hitch *hitch)
{
	if (array_count(&pacing->hitches, *hitch) == 2 * (size_t)KEPT_HITCHES) {
		array_sort(&pacing->hitches, sizeof(*hitch), hitch_compare_longest_first);
		pacing->hitches.size /= 2;
	}
	append(pacing, &pacing->hitches, hitch, sizeof(*hitch));
}

/*
 * Of one member, over the frames that have it. Of an even number, it is the higher in the middle.
 */
static int64_t median_ns(const struct frame_times *first, const struct frame_times *end,
			 size_t offset)
{
	int64_t sorted[2 * HITCH_NEIGHBOURS + 1];
	size_t count = 0;
	for (; first < end; first++) {
		int64_t ns = *(const int64_t *)((const char *)first + offset);
		if (ns == FRAME_UNKNOWN)
			continue;
		size_t place = count++;
		for (; place > 0 && sorted[place - 1] > ns; place--)
			sorted[place] = sorted[place - 1];
		sorted[place] = ns;
	}
	return count ? sorted[count / 2] : FRAME_UNKNOWN;
}

#define MEDIAN_NS(first, end, member) median_ns(first, end, offsetof(struct frame_times, member))

/* The frame counts among its own neighbours, so that the first of a slower scene is no hitch. */
static bool note_if_hitch(struct pacing *pacing, size_t index)
{
	const struct frame_times *all = pacing->batch.data, *frame = all + index;
	const struct frame_times *first = frame - MIN(index, HITCH_NEIGHBOURS);
	const struct frame_times *end =
		all + MIN(index + HITCH_NEIGHBOURS + 1, array_count(&pacing->batch, *frame));
	ptrdiff_t far_shorter = 0;
	for (const struct frame_times *other = first; other < end; other++)
		far_shorter += frame_stands_out(frame->interval_ns, other->interval_ns);
	if (far_shorter <= (end - first) / 2)
		return false;

	struct pacing_progress *progress = &pacing->progress;
	struct hitch hitch = {
		.frame = *frame,
		.usual_ns = MEDIAN_NS(first, end, interval_ns),
		.usual_cpu_ns = MEDIAN_NS(first, end, cpu_ns),
		.usual_gpu_ns = MEDIAN_NS(first, end, gpu_ns),
		.usual_thread_cpu_ns = MEDIAN_NS(first, end, thread_cpu_ns),
		.usual_before_ns = MEDIAN_NS(first, frame, interval_ns),
		.usual_after_ns = MEDIAN_NS(frame + 1, end, interval_ns),
		.recent_gpu_ns = frame->gpu_ns,
		.since_last_ns = progress->last_hitch_ns
					 ? progress->time_ns - progress->last_hitch_ns
					 : FRAME_UNKNOWN,
		.frames_before = progress->frames,
	};
	for (size_t back = 1; back <= MIN(index, GPU_QUEUE_FRAMES); back++)
		hitch.recent_gpu_ns = MAX(hitch.recent_gpu_ns, all[index - back].gpu_ns);
	progress->last_hitch_ns = progress->time_ns;
	pacing->hitch_count++;
	keep_hitch(pacing, &hitch);
	return true;
}

static void note_slow_frame(struct pacing *pacing, const struct frame_times *frame, size_t index)
{
	pacing->slow_count++;
	pacing->late_slow_count += pacing->total_ns >= VITALS_IGNORED_NS;
	if (index < 3)
		return;
	int64_t three_ns = frame[-1].interval_ns + frame[-2].interval_ns + frame[-3].interval_ns;
	if (3 * frame->interval_ns > 2 * three_ns) {
		pacing->janks += frame->interval_ns > JANK_NS;
		pacing->big_janks += frame->interval_ns > BIG_JANK_NS;
	}
}

/* Long times are only compared with a minute and each other, so they may stop short of overflow. */
static int64_t add_time(int64_t total_ns, int64_t ns)
{
	return MIN(total_ns + ns, INT64_MAX / 2);
}

static void note_if_jump(struct pacing *pacing, const struct frame_times *frame)
{
	int64_t long_ns = MAX(frame[-1].interval_ns, frame->interval_ns);
	int64_t short_ns = MIN(frame[-1].interval_ns, frame->interval_ns);
	if (long_ns - short_ns < HITCH_LEAST_EXCESS_NS ||
	    (double)long_ns < JUMP_RATIO * (double)short_ns)
		return;
	struct pacing_progress *progress = &pacing->progress;
	struct uneven_pacing *uneven = &pacing->uneven;
	progress->recent_jumps |= 1;
	if (__builtin_popcount(progress->recent_jumps) >= LEAST_UNEVEN_JUMPS) {
		if (uneven->jumps++ == 0)
			uneven->first_ns = frame_end_ns(frame);
		uneven->total_ns =
			add_time(uneven->total_ns, progress->time_ns - progress->last_jump_ns);
		uneven->long_ns = add_time(uneven->long_ns, long_ns);
		uneven->short_ns = add_time(uneven->short_ns, short_ns);
	}
	progress->last_jump_ns = progress->time_ns;
}

/* Judges the frames of the batch that lie before `end`. */
static void judge(struct pacing *pacing, size_t end)
{
	const struct frame_times *all = pacing->batch.data;
	int64_t shortest_ns = INT64_MAX, longest_ns = 0;
	array_for_each(const struct frame_times, frame, &pacing->batch) {
		shortest_ns = MIN(shortest_ns, frame->interval_ns);
		longest_ns = MAX(longest_ns, frame->interval_ns);
	}
	/*
	 * In a steady batch no frame can be a hitch or a jump, which spares looking at neighbours.
	 */
	bool is_steady = longest_ns - shortest_ns < HITCH_LEAST_EXCESS_NS;
	const struct frame_times *worst = pacing->worst.data;
	int64_t worst_above_ns = array_count(&pacing->worst, *worst) == PACING_WORST_FRAMES
					 ? worst[PACING_WORST_FRAMES - 1].interval_ns
					 : FRAME_UNKNOWN;

	struct pacing_progress *progress = &pacing->progress;
	pacing->count += end - pacing->judged_count;
	for (size_t i = pacing->judged_count; i < end; i++) {
		const struct frame_times *frame = all + i;
		bool is_hitch = !is_steady && frame_stands_out(frame->interval_ns, shortest_ns) &&
				note_if_hitch(pacing, i);
		progress->recent_jumps <<= 1;
		if (!is_steady && i > 0)
			note_if_jump(pacing, frame);
		if (frame->interval_ns >= VITALS_SLOW_NS)
			note_slow_frame(pacing, frame, i);
		if (frame->interval_ns > worst_above_ns)
			keep_if_worst(pacing, frame);
		if (pacing->listener)
			pacing->listener(pacing->listener_data, frame, is_hitch);
		pacing->late_count += pacing->total_ns >= VITALS_IGNORED_NS;
		pacing->total_ns = add_time(pacing->total_ns, frame->interval_ns);
		progress->time_ns = add_time(progress->time_ns, frame->interval_ns);
		progress->frames++;
	}
}

void pacing_flush(struct pacing *pacing)
{
	judge(pacing, array_count(&pacing->batch, struct frame_times));
	pacing->batch.size = pacing->judged_count = 0;
	pacing->progress = (struct pacing_progress){ 0 };
}

/*
 * The recorder moves the slice of a frame that came late to after the others, so numbers are surer
 * than times. Numbers that lie far apart are of a stream that has begun again.
 */
static bool comes_before(const struct frame_times *a, const struct frame_times *b)
{
	return (a->number && a->number < b->number && b->number - a->number <= REORDER_FRAMES) ||
	       a->begin_ns < b->begin_ns;
}

void pacing_add(struct pacing *pacing, const struct frame_times *frame)
{
	if (unlikely(frame->interval_ns == FRAME_UNKNOWN)) {
		pacing_flush(pacing);
		if (pacing->listener)
			pacing->listener(pacing->listener_data, frame, false);
		return;
	}

	struct array *batch = &pacing->batch;
	size_t count = array_count(batch, *frame) + 1, place = count - 1;
	if (likely(count * sizeof(*frame) <= batch->capacity))
		batch->size += sizeof(*frame);
	else
		append(pacing, batch, frame, sizeof(*frame));
	struct frame_times *all = batch->data;
	for (; place > pacing->judged_count && comes_before(frame, &all[place - 1]); place--)
		all[place] = all[place - 1];
	all[place] = *frame;

	if (unlikely(count == BATCH_FRAMES)) {
		size_t end = count - REORDER_FRAMES - HITCH_NEIGHBOURS;
		judge(pacing, end);
		array_remove(batch, all, (end - HITCH_NEIGHBOURS) * sizeof(*frame));
		pacing->judged_count = HITCH_NEIGHBOURS;
	}
}

void pacing_merge(struct pacing *into, const struct pacing *later)
{
	into->hitch_count += later->hitch_count;
	into->janks += later->janks;
	into->big_janks += later->big_janks;
	into->slow_count += later->slow_count;
	/* Which of the later frames ended the first minute is not known, if it ended among them. */
	bool is_late = into->total_ns >= VITALS_IGNORED_NS;
	into->late_count += is_late ? later->count : later->late_count;
	into->late_slow_count += is_late ? later->slow_count : later->late_slow_count;
	into->count += later->count;
	into->total_ns = add_time(into->total_ns, later->total_ns);

	struct uneven_pacing *uneven = &into->uneven;
	if (uneven->jumps == 0)
		uneven->first_ns = later->uneven.first_ns;
	uneven->jumps += later->uneven.jumps;
	uneven->total_ns = add_time(uneven->total_ns, later->uneven.total_ns);
	uneven->long_ns = add_time(uneven->long_ns, later->uneven.long_ns);
	uneven->short_ns = add_time(uneven->short_ns, later->uneven.short_ns);

	array_for_each(const struct frame_times, frame, &later->worst)
		keep_if_worst(into, frame);
	array_for_each(const struct hitch, hitch, &later->hitches)
		keep_hitch(into, hitch);
}

double pacing_slow_percent(const struct pacing *pacing)
{
	return pacing->late_count
		       ? 100 * (double)pacing->late_slow_count / (double)pacing->late_count
		       : NAN;
}
