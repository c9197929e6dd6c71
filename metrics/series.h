/* Everything that is kept of one quantity: its totals, its percentiles and its timeline. */
#ifndef METRICS_SERIES_H
#define METRICS_SERIES_H

#include "base/util.h"
#include "metrics/histogram.h"
#include "metrics/timeline.h"

#define SERIES_BUCKETS TIMELINE_PLAIN_CAPACITY
#define SERIES_UNDRAWN_BUCKETS 2 /* for one whose course over time nothing looks at */

/* One frame, or the time for which a counter kept one value. */
struct span {
	int64_t begin_ns, end_ns;
	double value, weight;
};

struct series {
	uint64_t samples;    /* values in the file; the recorder thins runs of equal ones */
	bool withholds_mean; /* since its gaps could hide too much of what it counts */
	struct tally total;
	struct timeline timeline;
	struct histogram histogram;

	/*
	 * If this is set before the first value, up to so many spans are kept, in the order given.
	 * One more and they are dropped, for a timeline of so many buckets.
	 */
	size_t detail;
	struct array spans; /* struct span */
};

/* Any of them is NaN if the series has no value. */
struct statistics {
	double min, max, avg, p50, p95, p99;
};

/* What the series comes to allocate is taken off *memory_left, which must outlive it. */
void series_init(struct series *series, unsigned precision, _Atomic int64_t *memory_left);
void series_finish(struct series *series);

/* Call it after the last value, before reading anything. */
void series_flush(struct series *series);

/* Adds the values of a series that came later. Neither has been flushed. */
void series_merge(struct series *into, const struct series *later);

/* Adds the spans that it has kept to a timeline. */
void series_spread_spans(const struct series *series, struct timeline *timeline);

struct statistics series_statistics(const struct series *series);

/* Adds a finite value that covers a span. */
void series_add(struct series *series, int64_t begin_ns, int64_t end_ns, double value,
		int64_t weight);

struct timed_value {
	int64_t time_ns;
	double value;
};

#define SERIES_MAX_APPENDED 160

/*
 * The quick way into a series of a counter's precision, for 1 to SERIES_MAX_APPENDED values. Each
 * is weighted by the time since the one before, and *time_ns moves on with them. Returns how many
 * it took. The next is for series_add, since it is near the limit or in some way unusual.
 */
size_t series_append(struct series *series, int64_t *time_ns, int64_t limit_ns,
		     const struct timed_value *values, size_t count);

#endif
