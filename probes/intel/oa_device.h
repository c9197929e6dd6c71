/* The ioctls of i915 that lead to a stream of OA reports. Failures are negative errno values. */
#ifndef PROBES_INTEL_OA_DEVICE_H
#define PROBES_INTEL_OA_DEVICE_H

#include "probes/gpu.h"
#include "probes/intel/igt.h"

int oa_query_chip(int node, struct igt_chip *chip);

/* Returns the rate of the reports' timestamps, in Hz. */
int oa_query_timestamp_hz(int node);

/* Returns a stream that is not yet enabled, does not block, and outlives `node`. */
int oa_open_stream(const struct gpu *gpu, int node, const struct igt *igt,
		   const struct igt_set *set, int timestamp_hz);

#endif
