#ifndef PROBES_ADRENO_KGSL_COUNTERS_H
#define PROBES_ADRENO_KGSL_COUNTERS_H

#include "probes/gpu.h"

/* `max_hz` is 0 when unknown. `has_work_signal` is whether gpu_clock_stats serves. */
void kgsl_add_counters(struct gpu *gpu, double max_hz, bool has_work_signal);

#endif
