/*
 * What the pipeline's thread works on: it turns counter values and frames into the run's series.
 * The first thread may touch it, and the run's frames, only while the pipeline has caught up.
 */
#ifndef METRICS_READER_AGGREGATOR_H
#define METRICS_READER_AGGREGATOR_H

#include "metrics/reader/plan.h"
#include "metrics/reader/sorter.h"
#include "metrics/reader/store.h"

struct aggregator {
	struct read_plan plan;
	struct run *run;
	struct sorter *sorter; /* for a pass that sorts counters, on the first thread */

	struct map cursors; /* struct track_cursor */
	size_t counter_count;
	struct map bindings;  /* struct track_cursor *: what each counter id stands for */
	struct array buffers; /* struct value_buffer *, of values on their way to a cursor */
	struct array scopes;  /* struct counter_scope *, of those with shortcuts to them */

	bool is_ours;           /* as the latest values had it */
	bool has_disorder;      /* the counters need a pass that sorts them */
	bool took_gap_for_zero; /* if the trace later proves to be ours */
};

#endif
