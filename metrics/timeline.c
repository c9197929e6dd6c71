#include "metrics/timeline.h"

#include <string.h>

#define MOST_OVERLAP 256

double tally_mean(struct tally tally)
{
	if (!(tally.weight > 0))
		return NAN;
	/* Rounding must not move the mean of equal values off them. */
	return fmin(fmax(tally.sum / tally.weight, tally.min), tally.max);
}

double tally_min(struct tally tally)
{
	return tally.min <= tally.max ? tally.min : NAN;
}

double tally_max(struct tally tally)
{
	return tally.min <= tally.max ? tally.max : NAN;
}

static unsigned widen_to_fit(unsigned shift, int64_t begin_ns, int64_t last_ns, size_t capacity)
{
	while ((last_ns >> shift) - (begin_ns >> shift) >= (int64_t)capacity)
		shift++;
	return shift;
}

unsigned timeline_shift_for(int64_t begin_ns, int64_t end_ns, size_t capacity)
{
	return widen_to_fit(0, begin_ns, MAX(begin_ns, end_ns - 1), capacity);
}

void timeline_finish(struct timeline *timeline)
{
	*timeline->memory_left += (int64_t)timeline->buckets.capacity;
	array_finish(&timeline->buckets);
}

static int64_t bucket_count(const struct timeline *timeline)
{
	return (int64_t)array_count(&timeline->buckets, struct tally);
}

static struct tally *bucket_at(const struct timeline *timeline, int64_t index)
{
	return (struct tally *)timeline->buckets.data + (index - timeline->first);
}

static void extend_to(struct timeline *timeline, int64_t last)
{
	struct array *buckets = &timeline->buckets;
	size_t size = (size_t)(last + 1 - timeline->first) * sizeof(struct tally);
	if (size > buckets->capacity) {
		size_t most = timeline->capacity * sizeof(struct tally);
		size_t capacity = MAX(size, MIN(4 * buckets->capacity, most));
		*timeline->memory_left -= (int64_t)(capacity - buckets->capacity);
		buckets->data = xreallocarray(buckets->data, capacity, 1);
		buckets->capacity = capacity;
	}
	for (; buckets->size < size; buckets->size += sizeof(struct tally))
		*(struct tally *)((char *)buckets->data + buckets->size) = TALLY_EMPTY;
}

/* Merges the buckets into wider ones, in place. */
static void widen(struct timeline *timeline, unsigned shift)
{
	struct timeline old = *timeline;
	unsigned step = shift - old.shift;
	timeline->shift = shift;
	timeline->first >>= step;
	timeline->buckets.size = 0;
	for (int64_t i = old.first, end = old.first + bucket_count(&old); i < end;) {
		int64_t index = i >> step;
		struct tally merged = TALLY_EMPTY;
		for (; i < end && i >> step == index; i++)
			tally_merge(&merged, bucket_at(&old, i));
		*bucket_at(timeline, index) = merged;
		timeline->buckets.size += sizeof(merged);
	}
}

static void extend_back_to(struct timeline *timeline, int64_t first)
{
	int64_t count = bucket_count(timeline), added = timeline->first - first;
	timeline->first = first;
	if (count == 0)
		return;
	extend_to(timeline, first + added + count - 1);
	struct tally *buckets = timeline->buckets.data;
	memmove(buckets + added, buckets, (size_t)count * sizeof(*buckets));
	for (int64_t i = 0; i < added; i++)
		buckets[i] = TALLY_EMPTY;
}

static void make_room(struct timeline *timeline, int64_t begin_ns, int64_t last_ns)
{
	int64_t count = bucket_count(timeline);
	if (count > 0) {
		begin_ns = MIN(begin_ns, timeline->first << timeline->shift);
		last_ns = MAX(last_ns, (timeline->first + count - 1) << timeline->shift);
	}
	unsigned shift = widen_to_fit(timeline->shift, begin_ns, last_ns, timeline->capacity);
	if (shift != timeline->shift || begin_ns >> shift != timeline->first)
		timeline->crossings = 0;
	if (shift != timeline->shift)
		widen(timeline, shift);
	if (begin_ns >> shift != timeline->first)
		extend_back_to(timeline, begin_ns >> shift);
	extend_to(timeline, last_ns >> shift);
}

/* Spans that lie hundreds deep would each take as long to add as the timeline has buckets. */
static void limit_overlap(struct timeline *timeline, int64_t begin_ns, int64_t last_ns)
{
	timeline->crossings +=
		(uint64_t)((last_ns >> timeline->shift) - (begin_ns >> timeline->shift));
	if (timeline->capacity <= TIMELINE_PLAIN_CAPACITY ||
	    timeline->crossings / MOST_OVERLAP <= timeline->capacity)
		return;
	timeline->capacity = MAX(timeline->capacity / 2, TIMELINE_PLAIN_CAPACITY);
	timeline->crossings = 0;
	make_room(timeline, begin_ns, last_ns);
}

void timeline_add(struct timeline *timeline, int64_t begin_ns, int64_t end_ns,
		  const struct tally *tally)
{
	end_ns = MAX(end_ns, begin_ns + 1);
	if (begin_ns >> timeline->shift < timeline->first ||
	    (end_ns - 1) >> timeline->shift >= timeline->first + bucket_count(timeline))
		make_room(timeline, begin_ns, end_ns - 1);

	unsigned shift = timeline->shift;
	if (begin_ns >> shift == (end_ns - 1) >> shift) {
		tally_merge(bucket_at(timeline, begin_ns >> shift), tally);
		return;
	}
	double per_ns = 1 / (double)(end_ns - begin_ns);
	for (int64_t i = begin_ns >> shift; i <= (end_ns - 1) >> shift; i++) {
		int64_t overlap_ns = MIN(end_ns, (i + 1) << shift) - MAX(begin_ns, i << shift);
		double share = (double)overlap_ns * per_ns;
		struct tally part = { tally->min, tally->max, tally->sum * share,
				      tally->weight * share, tally->covered_ns * share };
		tally_merge(bucket_at(timeline, i), &part);
	}
	limit_overlap(timeline, begin_ns, end_ns - 1);
}

struct tally timeline_tally(const struct timeline *timeline, int64_t begin_ns, int64_t end_ns)
{
	struct tally tally = TALLY_EMPTY;
	if (end_ns <= begin_ns)
		return tally;
	int64_t first = MAX(begin_ns >> timeline->shift, timeline->first);
	int64_t last =
		MIN((end_ns - 1) >> timeline->shift, timeline->first + bucket_count(timeline) - 1);
	for (int64_t i = first; i <= last; i++)
		tally_merge(&tally, bucket_at(timeline, i));
	return tally;
}
