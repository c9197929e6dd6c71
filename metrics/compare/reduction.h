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

/* Its texts last only for the call that it is passed to. */
struct run_metric {
	const char *name, *unit;
	const char *alias; /* the name with a counter's key in it, or NULL */
	enum metric_scope scope;
	bool is_headline;
	double value; /* finite */
};

/* Passes on each metric that the run has. Returns how many programs drew in it. */
size_t reduce_run(const struct run *run, void (*take)(void *data, const struct run_metric *metric),
		  void *data);

/*
 * A quantity whose unit differs is another metric. The key's text is the name, a zero and the unit.
 */
struct map_entry *metric_enter(struct map *map, const char *name, const char *unit);

#endif
