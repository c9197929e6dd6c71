/* The time that the GPU works, from KGSL's files. None of them wakes it. */
#ifndef PROBES_ADRENO_KGSL_BUSY_H
#define PROBES_ADRENO_KGSL_BUSY_H

#include "probes/gpu.h"

/* Returns whether gpu_clock_stats serves, which alone shows work as soon as there is any. */
bool kgsl_add_busy(struct gpu *gpu);

/* Adds up the microseconds that gpu_clock_stats gives for each clock level. */
bool kgsl_parse_clock_stats(const char *text, int64_t *busy_ns);

#endif
