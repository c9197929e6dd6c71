/* What an analysis has to say about a run. */
#ifndef METRICS_FINDING_H
#define METRICS_FINDING_H

#include <stdint.h>

#include "base/array.h"

struct evidence {
	const char *name, *unit;
	double before; /* NaN if the finding is not about a change */
	double after;
};

struct finding {
	const char *kind;  /* "throttling" and so on; docs/findings.md lists them */
	const char *limit; /* of a bottleneck: "texture" and so on; otherwise NULL */
	int64_t time_ns;
	int32_t gpu_id; /* or NO_GPU */
	int32_t pid;    /* or 0 */
	const char *process;
	char *text;           /* whole sentences */
	const char *advice;   /* a constant: what to try next, which analyse_run adds to the text */
	const char *headline; /* a constant: its part of the run's verdict */
	struct array evidence; /* struct evidence */
};

#endif
