#ifndef METRICS_RESIDENCY_H
#define METRICS_RESIDENCY_H

#include "metrics/run.h"

/* The measured time that a GPU spent at neighbouring frequencies. */
struct band {
	int64_t low_khz, high_khz;
	int64_t measured_ns;
};

/*
 * Groups a track's frequencies in about so many bands of one round width, rising, and leaves out
 * those with no time. If they are few, or the count is 0, each has its own. The caller finishes it.
 */
struct array residency_bands(const struct track *track, size_t band_count);

#endif
