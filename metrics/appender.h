/*
 * The quick way into a counter's series: samples that follow one another inside one bucket of its
 * timeline, each weighted by the time since the one before.
 */
#ifndef METRICS_APPENDER_H
#define METRICS_APPENDER_H

#include "metrics/series.h"

/* All zeros is closed, and takes nothing. */
struct appender {
	struct series *series;
	uint64_t *const *octaves; /* its histogram's positive ones */
	int64_t end_ns, limit_ns;
	uint64_t min_bits, max_bits;
	uint64_t samples;
	double sum;
	int64_t begin_ns;
};

/*
 * The series must have a counter's precision, and take nothing else until the appender is closed.
 * While the series keeps spans or has few values, the appender stays closed.
 */
void appender_open(struct appender *appender, struct series *series, int64_t begin_ns,
		   int64_t limit_ns);
void appender_close(struct appender *appender);

/* Returns false for a sample that is past the limit or the bucket, or in any way unusual. */
ALWAYS_INLINE bool appender_add(struct appender *appender, int64_t end_ns, double value)
{
	int64_t weight = end_ns - appender->end_ns;
	/* As bits, NaN and all that is negative are above the ceiling. */
	uint64_t bits = bits_of_double(value);
	if (unlikely(weight <= 0 || end_ns > appender->limit_ns || bits >= HISTOGRAM_CEILING) ||
	    !histogram_add_to_bin(appender->octaves, HISTOGRAM_COUNTER_PRECISION, bits, bits,
				  (uint64_t)weight))
		return false;
	appender->end_ns = end_ns;
	appender->samples++;
	appender->sum += value * (double)weight;
	appender->min_bits = MIN(appender->min_bits, bits);
	appender->max_bits = MAX(appender->max_bits, bits);
	return true;
}

#endif
