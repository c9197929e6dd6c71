/* What is asked of the reader, and what each of its passes over a file is to do. */
#ifndef METRICS_READER_PLAN_H
#define METRICS_READER_PLAN_H

#include "base/util.h"
#include "metrics/bits.h"
#include "metrics/window.h"

/* Times lie below this, so that sums of two cannot overflow. */
#define TIME_LIMIT_NS (INT64_C(1) << 62)
#define NO_TIME INT64_C(-1)

/* All zeros asks for the whole trace. */
struct read_request {
	struct window_edge from, to;
	/* For drawing: the series' `detail`, for whole frames and frequency and for the rest. */
	size_t main_detail, detail;
};

struct read_plan {
	const struct read_request *request;
	int64_t begin_ns, end_ns; /* the window */
	bool only_finds_window;   /* only the trace's bounds and marks are wanted */
	bool sorts_counters;      /* an earlier pass met counter values out of order */
	bool drops_repeats;       /* an earlier pass met recordings that overlap */
	bool is_ours;             /* an earlier pass found that gputap wrote the trace */
};

/* Cuts a span to the window. Returns false if none of it is inside. */
static inline bool plan_clip(const struct read_plan *plan, int64_t *begin_ns, int64_t *end_ns)
{
	if (likely(*begin_ns >= plan->begin_ns && *end_ns < plan->end_ns))
		return true;
	*begin_ns = MAX(*begin_ns, plan->begin_ns);
	*end_ns = MIN(*end_ns, plan->end_ns);
	return *begin_ns < *end_ns;
}

#endif
