/* Reduces a run to one value of each metric, and gives the metrics their names. */
#ifndef METRICS_COMPARE_REDUCTION_H
#define METRICS_COMPARE_REDUCTION_H

#include "metrics/run.h"

enum statistic {
	STAT_AVG,
	STAT_P50,
	STAT_P95,
	STAT_P99,
	STAT_MIN,
	STAT_MAX,
	STAT_COUNT
};

/* What a metric's name ends in, unless it is a frame rate. */
extern const char *const statistic_names[STAT_COUNT];

enum metric_scope {
	METRIC_OF_THE_FRAMES,  /* "frame.gpu.p95", from runs in which one program drew */
	METRIC_OF_SOME_FRAMES, /* "game:frame.gpu.p95" */
	METRIC_OF_A_TRACK,     /* "GPU busy.avg", "gpu1.GPU busy.avg", "game:GPU memory.max" */
};

enum side {
	SIDE_OLD,
	SIDE_NEW,
	SIDE_COUNT,
};

struct compared_metric {
	const char *name, *unit;
	char *alias; /* the name with a counter's key in it, or NULL */
	enum metric_scope scope;
	bool is_headline;
	struct array values[SIDE_COUNT]; /* double, by run; NaN or absent where a run lacks it */
};

/*
 * Gives a map of struct compared_metric the values of a run, which is that side's at `index`.
 * Returns how many programs drew in it.
 */
size_t reduce_run(const struct run *run, struct map *metrics, enum side side, size_t index);

/* For finishing that map. */
void metric_destroy(void *data);

#endif
