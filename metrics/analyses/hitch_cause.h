/* What filled the extra time of a hitch, and how that is put. */
#ifndef METRICS_ANALYSES_HITCH_CAUSE_H
#define METRICS_ANALYSES_HITCH_CAUSE_H

#include "metrics/analyses/workload.h"

enum hitch_cause {
	HITCH_COMPILE,
	HITCH_CPU_WORK,
	HITCH_GPU_WORK,
	HITCH_CLOCK,
	HITCH_NO_CORE,
	HITCH_WAIT,
	HITCH_NOT_GPU, /* the trace has the GPU's times, but not the thread's */
	HITCH_UNKNOWN,
	HITCH_CAUSE_COUNT,
};

struct hitch_wording {
	const char *filled_by; /* follows "The time went to "; NULL if that is unknown */
	const char *advice;
};

extern const struct hitch_wording hitch_wordings[HITCH_CAUSE_COUNT];

enum hitch_cause hitch_find_cause(const struct workload *app, const struct hitch *hitch);

#endif
