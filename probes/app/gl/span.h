/*
 * A span is the GPU's time between two of our queries. If the app was still issuing its commands
 * while the span ran, the GPU may have spent it waiting for them.
 */
#ifndef PROBES_APP_GL_SPAN_H
#define PROBES_APP_GL_SPAN_H

#include <stdbool.h>
#include <stdint.h>

/* When the app's thread gave the driver the span's beginning and its end. */
struct gl_span {
	int64_t begin_ns;
	int64_t end_ns;
};

/* How much of a span the GPU may have waited. gpu_begin_ns may be FRAME_UNKNOWN. */
int64_t span_possible_wait_ns(const struct gl_span *span, int64_t gpu_begin_ns, int64_t gpu_ns);

/* Sums over a frame's spans. */
struct gl_span_totals {
	int64_t gpu_ns;
	int64_t possible_wait_ns;
	int64_t off_cpu_ns; /* the least time for which the thread did not run while issuing them */
};

/* Whether the frame's GPU time may say more about the app's pace than about the GPU's work. */
bool spans_may_be_a_wait(const struct gl_span_totals *totals, bool draws_on_app_thread);

#endif
