/*
 * Series as the page draws them; page/plot.js is the reader. A plot is a list of stretches:
 *
 *   varint  the steps since the last one ended, times 4, plus 1 with a range and 2 with a weight
 *   varint  its length in steps
 *   float   its mean; then its least and greatest value; then its weight
 *
 * Without a weight, a frame weighs 1 and anything else its length in nanoseconds.
 */
#ifndef METRICS_REPORT_PLOTS_H
#define METRICS_REPORT_PLOTS_H

#include "metrics/json.h"
#include "metrics/run.h"

struct plot {
	const struct series *series;
	bool is_of_frames;
	size_t shares; /* of the bytes, when they are short */
	double divisor;
	struct json_object *place; /* gets begin, end (in the bytes), start_ns, step_ns, averaged */
};

/* Sorts the array of plots. Those that would not fit in the budget get wider steps. */
void plots_encode(struct array *plots, const struct run *run, size_t budget, struct array *bytes);

#endif
