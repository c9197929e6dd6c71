/*
 * IGT's libi915_perf, which has each chip's metric sets: the registers that select a set, and the
 * equations of its counters. It is loaded at run time and stays loaded, so its strings last.
 */
#ifndef PROBES_INTEL_IGT_H
#define PROBES_INTEL_IGT_H

#include <i915_drm.h>
#include <stddef.h>

#include "probes/intel/igt_abi.h"

#define IGT_LIBRARY "libi915_perf.so.1.5"

union igt_topology {
	struct drm_i915_query_topology_info info;
	unsigned char bytes[1024];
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
	struct igt_perf *perf;
	size_t counter_size;
	void (*free)(struct igt_perf *perf);
	void (*subtract)(struct igt_deltas *deltas, const struct igt_perf *perf,
			 const struct igt_set *set, const void *earlier_record,
			 const void *later_record);
};

struct igt_counter {
	const struct igt_counter_head *head;
	const struct igt_counter_tail *tail;
};

/* The most units that the library can describe, all present. */
void igt_topology_init_full(union igt_topology *topology);

/* Returns NULL, or a constant that says why not. igt_finish may follow either. */
const struct igt_failure *igt_init(struct igt *igt, const struct igt_chip *chip);
void igt_finish(struct igt *igt);

/* Gives the first set after NULL, and NULL after the last. */
const struct igt_set *igt_next_set(const struct igt *igt, const struct igt_set *set);
struct igt_counter igt_counter_at(const struct igt *igt, const struct igt_set *set, int index);

double igt_evaluate(const struct igt *igt, struct igt_counter counter,
		    const struct igt_deltas *deltas);

#endif
