/* Two sets of runs, each reduced to one value of every metric. Runs are the statistical unit. */
#ifndef METRICS_COMPARE_COMPARISON_H
#define METRICS_COMPARE_COMPARISON_H

#include "metrics/compare/interval.h"
#include "metrics/compare/reduction.h"
#include "metrics/compare/setup.h"

#define CONFIDENCE 0.95

struct compared_run {
	char *path;
	int64_t duration_ns;
	struct array findings; /* const char *: their kinds */
	bool has_rate;         /* so findings about frames were looked for */
	struct run_setup setup;
};

struct compared_runs {
	const char *path;    /* as it was given */
	struct array runs;   /* struct compared_run */
	struct map findings; /* by kind, a size_t: how many of the runs have it */
};

/* All zeros but for the sides' paths is an empty comparison. A budget has one run, which is new. */
struct comparison {
	struct compared_runs sides[SIDE_COUNT];
	struct map metrics; /* struct compared_metric, in the order that they were first seen */
	bool has_several_programs; /* drawing in one run */
};

void comparison_finish(struct comparison *comparison);

/* Keeps nothing that points into the run. */
void comparison_add_run(struct comparison *comparison, enum side side, const struct run *run);

size_t comparison_run_count(const struct comparison *comparison, enum side side);

/* How many of each side's runs have a kind of finding. */
struct finding_count {
	size_t in_old, old_runs, in_new, new_runs;
};

struct finding_count comparison_count_finding(const struct comparison *comparison,
					      const char *kind);

/* The first run of a side to give that part of its setup, and one that differs. May be NULL. */
const struct compared_run *comparison_first_with(const struct comparison *comparison,
						 enum side side, enum setup_part part);
const struct compared_run *comparison_odd_run(const struct comparison *comparison, enum side side,
					      enum setup_part part);

/* NaN if that run lacks the metric. */
double metric_value(const struct compared_metric *metric, enum side side, size_t run);

struct spread metric_spread(const struct compared_metric *metric, enum side side);

#endif
