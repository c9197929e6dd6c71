#include "metrics/appender.h"

void appender_open(struct appender *appender, struct series *series, int64_t begin_ns,
		   int64_t limit_ns)
{
	if (series->detail || !series->histogram.octaves)
		return;
	unsigned shift = series->timeline.shift;
	*appender = (struct appender){
		.series = series,
		.octaves = series->histogram.octaves->of_sign[0],
		.begin_ns = begin_ns,
		.end_ns = begin_ns,
		.limit_ns = MIN(limit_ns, ((begin_ns >> shift) + 1) << shift),
		.min_bits = UINT64_MAX,
	};
}

void appender_close(struct appender *appender)
{
	if (appender->samples > 0) {
		struct series *series = appender->series;
		double weight = (double)(appender->end_ns - appender->begin_ns);
		struct tally tally = { double_of_bits(appender->min_bits),
				       double_of_bits(appender->max_bits), appender->sum, weight,
				       weight };
		tally_merge(&series->total, &tally);
		timeline_add(&series->timeline, appender->begin_ns, appender->end_ns, &tally);
		series->samples += appender->samples;
	}
	*appender = (struct appender){ 0 };
}
