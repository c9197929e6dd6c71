/*
 * Maps a GPU's timestamps, which wrap and drift, to the trace clock. Reading the GPU's clock makes
 * some drivers synchronise, so it is read ever more rarely, and the drift between is predicted.
 */
#ifndef PROBES_APP_GL_GPU_CLOCK_H
#define PROBES_APP_GL_GPU_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros but for the mask is a clock that wants its first reading. */
struct gpu_clock {
	uint64_t mask;
	uint64_t gpu_at_reading;
	int64_t reading_ns;
	int64_t period_ns; /* 0 until the first reading */
	double drift;      /* GPU nanoseconds gained per nanosecond */
};

bool gpu_clock_wants_reading(const struct gpu_clock *clock, int64_t now_ns);
void gpu_clock_add_reading(struct gpu_clock *clock, uint64_t gpu, int64_t now_ns);

/*
 * Maps a timestamp that is known to have been taken between two times. If it falls outside them
 * the clock has jumped: returns FRAME_UNKNOWN, and wants a reading soon.
 */
int64_t gpu_clock_map(struct gpu_clock *clock, uint64_t gpu, int64_t earliest_ns,
		      int64_t latest_ns);

#endif
