/* Cuts a run into stretches within which some signals are steady. */
#ifndef METRICS_ANALYSES_SEGMENTS_H
#define METRICS_ANALYSES_SEGMENTS_H

#include "metrics/analyses/grid.h"

#define MAX_SIGNALS 4

struct segment_signal {
	const double *values; /* one per bucket; NaN or 0 where there is none */
	double least_ratio;   /* a smaller change does not start a stretch */
};

/*
 * Fills `segments`, which has room for one per bucket, and returns how many there are. Neighbours
 * differ in some signal by its least ratio and by more than its noise, for `least_length` buckets.
 */
size_t segments_find(const struct segment_signal *signals, size_t signal_count, size_t bucket_count,
		     size_t least_length, struct segment *segments);

/* Leaves out NaN, and returns it if there is nothing else. */
double median_of(const double *values, struct segment segment);

#endif
