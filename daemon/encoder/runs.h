/*
 * Writes the counters of one source, keeping only the first and last sample of a run of equal
 * values. Whether a sample is a last one shows at the next, so one tick is held back.
 */
#ifndef DAEMON_ENCODER_RUNS_H
#define DAEMON_ENCODER_RUNS_H

#include "daemon/encoder/packet.h"

struct value_runs {
	size_t count;
	int64_t time_ns; /* of the tick that is held back */
	struct value_run *runs;
	struct counter_value *scratch;
};

void runs_init(struct value_runs *runs, const uint32_t *ids, size_t count);
void runs_finish(struct value_runs *runs);

/* `values` are in the order of the ids, and may leave some out. */
void runs_add(struct value_runs *runs, struct packets *out, int64_t time_ns,
	      const struct counter_value *values, size_t count);

/* Writes what is held back, so that the trace is right if it ends here. */
void runs_close(struct value_runs *runs, struct packets *out);

/* Writes the latest values once more, as the baseline of a trace that starts here. */
void runs_restate(const struct value_runs *runs, struct packets *out);

#endif
