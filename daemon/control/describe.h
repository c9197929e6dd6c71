/* The daemon's state as control messages. They borrow its strings, so send them at once. */
#ifndef DAEMON_CONTROL_DESCRIBE_H
#define DAEMON_CONTROL_DESCRIBE_H

#include "base/pool.h"
#include "daemon/engine.h"

Gputap__Recording describe_recording(const struct recording *recording, bool is_finished);

/* With a selection, only its GPUs, and without their counters. The result lives in `pool`. */
Gputap__Inventory *describe_inventory(struct pool *pool, const struct engine *engine,
				      const struct counter_selection *selection);

#endif
