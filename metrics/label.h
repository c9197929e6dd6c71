/* How processes, moments and the steps of an axis are put to people. */
#ifndef METRICS_LABEL_H
#define METRICS_LABEL_H

#include "base/quantity.h"

struct process_label {
	char text[160];
};

/* "game (1234)", or "pid 1234" without a name. */
struct process_label process_label(const char *name, int32_t pid);

/* A time since the start of a trace, as --from takes it: "10:40", or "0:02.5" in a short one. */
struct pretty pretty_moment(int64_t offset_ns, int64_t trace_duration_ns);

/* The least of 1, 2, 2.5 and 5 times a power of ten that is not below `least`. */
double round_step(double least);

#endif
