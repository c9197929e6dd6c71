/*
 * A series over time, in a bounded number of buckets. Buckets are a power of two of nanoseconds
 * wide and aligned to the trace clock, so those of any two timelines nest. They double in width
 * whenever the series outgrows them.
 */
#ifndef METRICS_TIMELINE_H
#define METRICS_TIMELINE_H

#include <math.h>
#include <stdint.h>

#include "base/array.h"
#include "base/util.h"

/* What a series did over some time. */
struct tally {
	double min; /* above max if there was no value */
	double max;
	double sum;        /* of each value times its weight */
	double weight;     /* nanoseconds for a counter, frames for a frame time */
	double covered_ns; /* the rest of the time is a gap */
};

#define TALLY_EMPTY ((struct tally){ .min = INFINITY, .max = -INFINITY })

/* Each of these is NaN where there is nothing to go by. */
double tally_mean(struct tally tally);
double tally_min(struct tally tally);
double tally_max(struct tally tally);

static inline void tally_merge(struct tally *into, const struct tally *other)
{
	into->min = MIN(into->min, other->min);
	into->max = MAX(into->max, other->max);
	into->sum += other->sum;
	into->weight += other->weight;
	into->covered_ns += other->covered_ns;
}

/* A timeline that was given more falls back to this many buckets if its spans overlap too much. */
#define TIMELINE_PLAIN_CAPACITY 256

struct timeline {
	size_t capacity;
	_Atomic int64_t *memory_left; /* takes off what it allocates */
	unsigned shift;               /* a bucket is 1 << shift nanoseconds wide */
	int64_t first;                /* the first bucket's start, in buckets */
	struct array buckets;         /* struct tally */
	uint64_t crossings;           /* of buckets' edges by spans, at this width and capacity */
};

/* The width of the narrowest aligned buckets of which `capacity` cover a span, as a shift. */
unsigned timeline_shift_for(int64_t begin_ns, int64_t end_ns, size_t capacity);

void timeline_finish(struct timeline *timeline);

/* Spreads a tally evenly over a span. Times are not negative, and may come in any order. */
void timeline_add(struct timeline *timeline, int64_t begin_ns, int64_t end_ns,
		  const struct tally *tally);

/* Merges the buckets that overlap a span. */
struct tally timeline_tally(const struct timeline *timeline, int64_t begin_ns, int64_t end_ns);

#endif
