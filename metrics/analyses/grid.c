#include "metrics/analyses/grid.h"

#include "base/clock.h"

#define LEAST_BUCKET_NS (50 * NS_PER_MS)

void grid_init(struct grid *grid, const struct run *run, int64_t least_width_ns)
{
	unsigned shift = timeline_shift_for(run->begin_ns, run->end_ns, GRID_BUCKETS);
	while (INT64_C(1) << shift < MAX(least_width_ns, LEAST_BUCKET_NS))
		shift++;
	int64_t last_ns = MAX(run->begin_ns, run->end_ns - 1);
	*grid = (struct grid){ run, shift,
			       (size_t)((last_ns >> shift) - (run->begin_ns >> shift) + 1) };
}

int64_t grid_time(const struct grid *grid, size_t index)
{
	const struct run *run = grid->run;
	int64_t time_ns = ((run->begin_ns >> grid->shift) + (int64_t)index) << grid->shift;
	return MIN(MAX(time_ns, run->begin_ns), run->end_ns);
}

struct tally grid_tally(const struct grid *grid, const struct series *series,
			struct segment segment)
{
	return timeline_tally(&series->timeline, grid_time(grid, segment.first),
			      grid_time(grid, segment.end));
}

struct tally grid_bucket(const struct grid *grid, const struct series *series, size_t index)
{
	return grid_tally(grid, series, (struct segment){ index, index + 1 });
}

double grid_reading(const struct grid *grid, const struct track *track, size_t index)
{
	return track->role_scale * tally_mean(grid_bucket(grid, &track->series, index));
}
