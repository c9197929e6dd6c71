#ifndef DAEMON_ENCODER_DESCRIPTOR_H
#define DAEMON_ENCODER_DESCRIPTOR_H

#include "base/pool.h"
#include "probes/source.h"
#include "protos/trace.pb-c.h"

#define MIN_PERIOD_NS INT64_C(100000)
#define MAX_PERIOD_NS INT64_C(3600000000000)

/* A counter, with its id in traces. */
struct counter_choice {
	const struct source *source;
	const struct counter *counter;
	uint32_t id;
};

/*
 * Describes an array of struct counter_choice, in which those of one source stand together. The
 * result lives in `pool` and borrows their strings.
 */
Perfetto__GpuCounterDescriptor *descriptor_build(struct pool *pool, const struct array *choices);

#endif
