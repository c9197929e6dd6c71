/* Two sets of runs, each reduced to one value of every metric. Runs are the statistical unit. */
#ifndef METRICS_COMPARE_COMPARISON_H
#define METRICS_COMPARE_COMPARISON_H

#include "metrics/compare/interval.h"
#include "metrics/run.h"

#define CONFIDENCE 0.95

enum side {
	SIDE_OLD,
	SIDE_NEW,
	SIDE_COUNT,
};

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

struct compared_metric {
	const char *name, *unit;
	enum metric_scope scope;
	bool is_headline;
	struct array values[SIDE_COUNT]; /* double, by run; NaN or absent where a run lacks it */
};

struct compared_run {
	char *path;
	int64_t duration_ns;
	struct array findings; /* const char *: their kinds */
};

struct compared_runs {
	const char *path;  /* as it was given */
	struct array runs; /* struct compared_run */
};

/* All zeros but for the sides' paths is an empty comparison. */
struct comparison {
	struct compared_runs sides[SIDE_COUNT];
	struct map metrics; /* struct compared_metric, in the order that they were first seen */
	bool has_several_programs; /* drawing in one run */
};

void comparison_finish(struct comparison *comparison);

/* Keeps nothing that points into the run. */
void comparison_add_run(struct comparison *comparison, enum side side, const struct run *run);

size_t comparison_run_count(const struct comparison *comparison, enum side side);

/* NaN if that run lacks the metric. */
double metric_value(const struct compared_metric *metric, enum side side, size_t run);

struct spread metric_spread(const struct compared_metric *metric, enum side side);

#endif
