/*
 * A GL driver with one context, which has timer queries and nothing else. It keeps to the
 * specification's errors, and fails the test if it is made to wait for a result.
 */
#ifndef TESTS_SUPPORT_FAKE_GL_H
#define TESTS_SUPPORT_FAKE_GL_H

#include <stdbool.h>
#include <stdint.h>

#include "probes/app/gl/gputap-gl.h"

struct fake_gl {
	const char *version;
	const char *renderer;
	const char *extension;
	int timestamp_bits;
	int elapsed_bits;

	uint64_t clock;          /* the GPU's, which only drawing moves */
	uint64_t draw_ns;        /* by this much */
	unsigned latency_frames; /* swaps until a result is ready */
	unsigned wait_us;        /* how long compiling, and reading the clock, take */
	bool is_disjoint;
	bool is_lost;

	unsigned calls; /* of query functions */
	unsigned clock_readings;
	unsigned stamps;
	unsigned live_queries;
	unsigned most_queries_polled_in_a_frame;
	unsigned query_buffer;
	unsigned error;
};

extern struct fake_gl fake_gl;

/* A GLES 3.2 driver with 64-bit counters, whose draws take 500 ns and are ready at once. */
void fake_gl_reset(void);

gputap_gl_function fake_gl_load(const char *name);

void fake_gl_draw(void);
void fake_gl_swap(void);

#endif
