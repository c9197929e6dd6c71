/* Equal buckets of time that cover a run's window, in which the analyses look at its series. */
#ifndef METRICS_ANALYSES_GRID_H
#define METRICS_ANALYSES_GRID_H

#include "metrics/run.h"

/* There are this many buckets at most, however fine the timelines are. */
#define GRID_BUCKETS SERIES_BUCKETS

struct grid {
	const struct run *run;
	unsigned shift;
	size_t count;
};

/* Buckets from `first` up to, but not including, `end`. */
struct segment {
	size_t first, end;
};

void grid_init(struct grid *grid, const struct run *run, int64_t least_width_ns);

/* Where a bucket starts, kept inside the window. */
int64_t grid_time(const struct grid *grid, size_t index);

struct tally grid_tally(const struct grid *grid, const struct series *series,
			struct segment segment);
struct tally grid_bucket(const struct grid *grid, const struct series *series, size_t index);

/* The mean of a track in one bucket, in the unit of its role. */
double grid_reading(const struct grid *grid, const struct track *track, size_t index);

#endif
