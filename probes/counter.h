/* What users see: a named, documented formula over a source's inputs. */
#ifndef PROBES_COUNTER_H
#define PROBES_COUNTER_H

#include <stdint.h>

#include "base/role.h"
#include "base/unit.h"
#include "probes/formula.h"

/* The bit numbers are Perfetto's GpuCounterGroup. */
enum counter_group {
	GROUP_SYSTEM = 1 << 1,
	GROUP_VERTICES = 1 << 2,
	GROUP_FRAGMENTS = 1 << 3,
	GROUP_PRIMITIVES = 1 << 4,
	GROUP_MEMORY = 1 << 5,
	GROUP_COMPUTE = 1 << 6,
	GROUP_RAY_TRACING = 1 << 7,
};

enum counter_flags {
	COUNTER_ON_REQUEST = 0,
	COUNTER_DEFAULT = 1 << 0,
	COUNTER_PER_PROCESS = 1 << 1, /* computed from each process's row, not the device's */
	COUNTER_PER_THREAD = 1 << 3 | COUNTER_PER_PROCESS, /* from each thread's row instead */
	COUNTER_OUTSIDE_ALL = 1 << 4, /* "*" passes over it, since its block has no room for all */
	COUNTER_CUMULATIVE = 1 << 5,  /* its value is a count so far, such as of errors */
	COUNTER_RAW = 1 << 2,         /* made by source_add_raw_counter; globs pass over it */
};

/*
 * A row of a probe's table. A result that cannot be true becomes a gap: a negative amount, a
 * clock above 20 GHz, or a percentage past 105. Up to 105 is skew between two reads, and is 100.
 */
struct counter_spec {
	const char *name;
	const char *description;
	uint32_t unit;       /* see base/unit.h */
	uint32_t groups;     /* enum counter_group */
	const char *formula; /* see probes/formula.h */
	uint32_t flags;      /* enum counter_flags */
};

struct counter {
	struct counter_spec spec; /* owns its three strings */
	struct formula formula;
	enum role role;
	double peak;    /* 0 when unknown */
	double ceiling; /* a value above it cannot be true of this device; 0 when unknown */
};

static inline bool counter_is_per_thread(const struct counter *counter)
{
	return (counter->spec.flags & COUNTER_PER_THREAD) == COUNTER_PER_THREAD;
}

#endif
