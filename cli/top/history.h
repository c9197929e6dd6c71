/* The recent past of each GPU's gauges, and of one app's frames. */
#ifndef CLI_TOP_HISTORY_H
#define CLI_TOP_HISTORY_H

#include "cli/top/gauge.h"

#define GRAPH_LENGTH 400

struct top_graph {
	double values[GRAPH_LENGTH]; /* the latest first; NaN is a gap */
	double top; /* its axis goes from 0 to this, which may be NaN, or to a higher value shown */
};

/* All zeros is empty. */
struct top_history {
	struct array gpus; /* for each, its id and graphs */
	int64_t slot;      /* the number of periods before the latest reading */

	const Gputap__LiveProcess *app; /* in the latest reading; NULL if none has frames */
	int32_t app_pid;
	struct top_graph frame_rate, frame_gpu_ms;
};

/* The periods that had no reading become a gap. */
void top_history_add(struct top_history *history, const Gputap__Reading *reading,
		     int64_t period_ns);

/* One for each gauge. */
struct top_graph *top_history_of(struct top_history *history, uint32_t gpu_id);
void top_history_finish(struct top_history *history);

/* These two are of the latest `count` values, and NaN if all are gaps. */
double top_graph_mean(const struct top_graph *graph, size_t count);
double top_graph_peak(const struct top_graph *graph, size_t count);

#endif
