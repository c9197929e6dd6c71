/* Measured values for people to read. NaN is "-". */
#ifndef METRICS_QUANTITY_H
#define METRICS_QUANTITY_H

#include "base/pretty.h"

/* A multiple of a unit that suits values up to some size. */
struct scale {
	double divisor;
	char unit[40];
};

/* 850e6 "Hz" is best shown in "MHz", and 2e6 "Pixel/s" in "M Pixel/s". */
struct scale quantity_scale(double largest, const char *unit);

struct pretty pretty_number(double value);                     /* "850", "16.7", "0.042" */
struct pretty pretty_quantity(double value, const char *unit); /* "850 MHz" */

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
