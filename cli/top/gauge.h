/* The five values that `top` shows of every GPU, and their recent past. */
#ifndef CLI_TOP_GAUGE_H
#define CLI_TOP_GAUGE_H

#include "base/quantity.h"
#include "cli/top/reading.h"

#define GAUGE_COUNT 5
#define GAUGE_HISTORY_LENGTH 240

struct top_gauge {
	const char *title;
	enum role role;
	enum role limit_role;
	int width; /* that its text needs at most, so that columns stay in place */
};

extern const struct top_gauge top_gauges[GAUGE_COUNT];

/* "120 / 250 W", or "-" if it is not known. */
struct pretty gauge_text(const struct top_gauge *gauge, const Gputap__LiveGpu *gpu);

struct gauge_history {
	double values[GAUGE_HISTORY_LENGTH]; /* the latest first; NaN is a gap */
	double top;                          /* of a graph's axis */
};

/* All zeros is empty. */
struct top_history {
	struct array gpus; /* for each, its id and histories */
	int64_t slot;      /* the number of periods before the latest reading */
};

/* The periods that had no reading become a gap. */
void top_history_add(struct top_history *history, const Gputap__Reading *reading,
		     int64_t period_ns);

/* One for each gauge, of a GPU that has been in a reading. */
struct gauge_history *top_history_of(struct top_history *history, uint32_t gpu_id);
void top_history_finish(struct top_history *history);

#endif
