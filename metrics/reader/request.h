#ifndef METRICS_READER_REQUEST_H
#define METRICS_READER_REQUEST_H

#include <stddef.h>

#include "metrics/window.h"

/* What to read of a trace. All zeros asks for the whole of it. */
struct read_request {
	struct window_edge from, to;
	/* For drawing: the series' `detail`, for whole frames and frequency and for the rest. */
	size_t main_detail, detail;
};

#endif
