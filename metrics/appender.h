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

/* The part of a sample that waits for its bin to reach the processor's cache. */
struct appended {
	uint64_t *bin;
	uint64_t weight;
};

/*
 * Returns false for a sample that is past the limit or the bucket, or in any way unusual. Any other
 * must go to appender_settle before the series takes anything else.
 */
ALWAYS_INLINE bool appender_add(struct appender *appender, int64_t end_ns, double value,
				struct appended *appended)
{
	int64_t weight = end_ns - appender->end_ns;
	/* As bits, NaN and all that is negative are above the ceiling. */
	uint64_t bits = bits_of_double(value);
	if (unlikely(weight <= 0 || end_ns > appender->limit_ns || bits >= HISTOGRAM_CEILING))
		return false;
	uint64_t *bin = histogram_find_bin(appender->octaves, HISTOGRAM_COUNTER_PRECISION, bits);
	if (unlikely(!bin))
		return false;
	__builtin_prefetch(bin, 1);
	*appended = (struct appended){ bin, (uint64_t)weight };
	appender->end_ns = end_ns;
	appender->samples++;
	appender->sum += value * (double)weight;
	appender->min_bits = MIN(appender->min_bits, bits);
	appender->max_bits = MAX(appender->max_bits, bits);
	return true;
}

ALWAYS_INLINE void appender_settle(struct appended appended, double value)
{
	histogram_add_to_bin(appended.bin, HISTOGRAM_COUNTER_PRECISION, value, appended.weight);
}

#endif
