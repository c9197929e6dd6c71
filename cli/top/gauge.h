/* The five values that `top` shows of every GPU. */
#ifndef CLI_TOP_GAUGE_H
#define CLI_TOP_GAUGE_H

#include "base/quantity.h"
#include "cli/top/reading.h"

#define GAUGE_COUNT 5

struct top_gauge {
	const char *title;
	enum role role;
	enum role limit_role;
	int width; /* that its text needs at most, so that columns stay in place */
};

extern const struct top_gauge top_gauges[GAUGE_COUNT];

/* "120 / 250 W", or "-" if it is not known. */
struct pretty gauge_text(const struct top_gauge *gauge, const Gputap__LiveGpu *gpu);

/* The value that fills its graph, or NaN if the GPU tells none. */
double gauge_top(const struct top_gauge *gauge, const Gputap__LiveGpu *gpu);

#endif
