#include "metrics/streak.h"

void streak_open(struct streak *streak, struct series *series, int64_t begin_ns, int64_t limit_ns)
{
	if (series->detail)
		return;
	unsigned shift = series->timeline.shift;
	*streak = (struct streak){
		.series = series,
		.begin_ns = begin_ns,
		.end_ns = begin_ns,
		.limit_ns = MIN(limit_ns, ((begin_ns >> shift) + 1) << shift),
		.min_bits = UINT64_MAX,
	};
}

void streak_close(struct streak *streak)
{
	if (streak->samples > 0) {
		struct series *series = streak->series;
		double weight = (double)(streak->end_ns - streak->begin_ns);
		struct tally tally = { double_of_bits(streak->min_bits),
				       double_of_bits(streak->max_bits), streak->sum, weight,
				       weight };
		tally_merge(&series->total, &tally);
		timeline_add(&series->timeline, streak->begin_ns, streak->end_ns, &tally);
		series->samples += streak->samples;
	}
	*streak = (struct streak){ 0 };
}
