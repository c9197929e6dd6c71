/* Two sets of runs, each reduced to one value of every metric. Runs are the statistical unit. */
#ifndef METRICS_COMPARE_COMPARISON_H
#define METRICS_COMPARE_COMPARISON_H

#include "metrics/compare/interval.h"
#include "metrics/compare/reduction.h"
#include "metrics/compare/setup.h"

#define CONFIDENCE 0.95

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

struct compared_run {
	char *path;
	int64_t duration_ns;
	struct array findings; /* const char *: their kinds */
	bool has_rate;         /* so findings about frames were looked for */
	struct run_setup setup;
};

struct compared_runs {
	const char *path;  /* as it was given */
	struct array runs; /* struct compared_run */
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

/* How many of a side's runs have a kind of finding. */
size_t comparison_count_finding(const struct comparison *comparison, enum side side,
				const char *kind);

/*
 * The first run of a side to give that part of its setup, and then one that differs. May be NULL.
 */
const struct compared_run *comparison_first_with(const struct comparison *comparison,
						 enum side side, enum setup_part part);
const struct compared_run *comparison_odd_run(const struct comparison *comparison, enum side side,
					      enum setup_part part);

/* NaN if that run lacks the metric. */
double metric_value(const struct compared_metric *metric, enum side side, size_t run);

struct spread metric_spread(const struct compared_metric *metric, enum side side);

#endif
