#ifndef DAEMON_ENCODER_DESCRIPTOR_H
#define DAEMON_ENCODER_DESCRIPTOR_H

#include "base/pool.h"
#include "daemon/recording/choice.h"
#include "protos/trace.pb-c.h"

/*
 * Describes an array of struct counter_choice, in which those of one source stand together. The
 * result lives in `pool` and borrows their strings.
 */
Perfetto__GpuCounterDescriptor *descriptor_build(struct pool *pool, const struct array *choices);

#endif
