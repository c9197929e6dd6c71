/* Picks a recording's ticks out of a source's records, which may come more often for others. */
#ifndef DAEMON_RECORDING_PACER_H
#define DAEMON_RECORDING_PACER_H

#include "base/array.h"
#include "daemon/sampler/record.h"

struct pacer {
	int64_t period_ns;
	int64_t last_ns;
	int64_t next_due_ns;
	enum record_state state;
	bool has_read;
	struct array skipped; /* a copy of the latest reading, if it was not taken */
};

void pacer_finish(struct pacer *pacer);

/*
 * Fills `taken` and returns how many: none, the record, or the reading that was skipped and then
 * the record with which a loss begins or ends. `stop_ns` is when the recording was stopped, or 0.
 */
size_t pacer_take(struct pacer *pacer, const struct sampler_record *record, int64_t stop_ns,
		  const struct sampler_record *taken[2]);

/* Gives up the reading that was skipped, or NULL. It is valid until the next pacer_take. */
const struct sampler_record *pacer_take_skipped(struct pacer *pacer);

/* The same, but NULL too if it followed the last tick too closely to be another. */
const struct sampler_record *pacer_take_latest(struct pacer *pacer);

#endif
