/*
 * IGT's libi915_perf, which has each chip's metric sets: the registers that select a set, and the
 * equations of its counters. It is loaded at run time and stays loaded, so its strings last.
 */
#ifndef PROBES_INTEL_IGT_H
#define PROBES_INTEL_IGT_H

#include <stddef.h>

#include "probes/intel/igt_abi.h"

#define IGT_LIBRARY "libi915_perf.so.1.5"

union igt_topology {
	unsigned char bytes[1024];
	struct drm_i915_query_topology_info info;
};

struct igt_chip {
	uint32_t device_id;
	uint32_t revision;
	union igt_topology topology;
};

struct igt_failure {
	const char *reason;
	const char *fix; /* or NULL */
};

/* The library's metric sets for one chip. */
struct igt {
	const struct igt_perf *perf;
	size_t counter_size;
	igt_subtract_function subtract;
};

struct igt_counter {
	const struct igt_counter_head *head;
	const struct igt_counter_tail *tail;
};

/* The most units that the library can describe, all present. */
void igt_topology_init_full(union igt_topology *topology);

/* Returns NULL, or a constant that says why not. What it gives lasts as long as the process. */
const struct igt_failure *igt_init(struct igt *igt, const struct igt_chip *chip);

/* Gives the first set after NULL, and NULL after the last. */
const struct igt_set *igt_next_set(const struct igt *igt, const struct igt_set *set);
struct igt_counter igt_counter_at(const struct igt *igt, const struct igt_set *set, int index);

double igt_evaluate(const struct igt *igt, struct igt_counter counter,
		    const struct igt_deltas *deltas);

#endif
