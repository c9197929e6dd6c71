/*
 * The quick way into a counter's series: samples that follow one another inside one bucket of its
 * timeline, each weighted by the time since the one before.
 */
#ifndef METRICS_STREAK_H
#define METRICS_STREAK_H

#include "metrics/series.h"

/* All zeros is closed, and takes nothing. */
struct streak {
	struct series *series;
	int64_t end_ns, limit_ns;
	uint64_t min_bits, max_bits;
	uint64_t samples;
	double sum;
	int64_t begin_ns;
};

/*
 * The series must have a counter's precision, and take nothing else until the streak is closed.
 * While the series keeps spans, the streak stays closed.
 */
void streak_open(struct streak *streak, struct series *series, int64_t begin_ns, int64_t limit_ns);
void streak_close(struct streak *streak);

/* Returns false for a sample that is past the limit or the bucket, or in any way unusual. */
ALWAYS_INLINE bool streak_extend(struct streak *streak, int64_t end_ns, double value)
{
	int64_t weight = end_ns - streak->end_ns;
	/* As bits, NaN and all that is negative are above the ceiling. */
	uint64_t bits = bits_of_double(value);
	if (unlikely(weight <= 0 || end_ns > streak->limit_ns || bits >= HISTOGRAM_CEILING) ||
	    !histogram_add_to_bin(streak->series->histogram.octaves[0], HISTOGRAM_COUNTER_PRECISION,
				  bits, bits, (uint64_t)weight))
		return false;
	streak->end_ns = end_ns;
	streak->samples++;
	streak->sum += value * (double)weight;
	streak->min_bits = MIN(streak->min_bits, bits);
	streak->max_bits = MAX(streak->max_bits, bits);
	return true;
}

#endif
