/* What is asked of the reader, and what each of its passes over a file is to do. */
#ifndef METRICS_READER_PLAN_H
#define METRICS_READER_PLAN_H

#include "base/util.h"
#include "metrics/bits.h"
#include "metrics/run.h"
#include "metrics/window.h"

/* Times lie below this, so that sums of two cannot overflow. */
#define TIME_LIMIT_NS (INT64_C(1) << 62)
#define NO_TIME INT64_C(-1)

/* All zeros asks for the whole trace. */
struct read_request {
	struct window_edge from, to;
	/* For drawing: the series' `detail`, for whole frames and frequency and for the rest. */
	size_t main_detail, detail;

	/*
	 * If this is set, the file is read once more when the run is complete, to tell it of each
	 * frame. A stream's come in order. It may be called on another thread, but never on two.
	 */
	void (*list_frame)(void *data, const struct run *run, const struct frames *stream,
			   const struct frame_times *frame, bool is_hitch);
	void *list_data;
};

/*
 * What became of one of the entries that a pass made. The next pass makes them in the same order.
 */
struct listed_stream {
	const struct read_request *request;
	const struct run *run;
	const struct frames *stream; /* NULL if it had no frames */
};

struct read_plan {
	const struct read_request *request;
	int64_t begin_ns, end_ns; /* the window */
	bool only_finds_window;   /* only the trace's bounds and marks are wanted */
	bool sorts_counters;      /* an earlier pass met counter values out of order */
	bool drops_repeats;       /* an earlier pass met recordings that overlap */
	bool is_ours;             /* an earlier pass found that gputap wrote the trace */
	bool lists_frames;        /* this is the last, for the request's list_frame */
	struct array *listed;     /* struct listed_stream, which the passes before that one fill */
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
