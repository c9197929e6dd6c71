/*
 * Shares sources out among threads. Quick sources of one period share a thread, and so one wake-up.
 * One that is slow, or turns out to be, or hangs, gets its own. A new plan keeps each thread whose
 * work is the same, and a source stays open when it passes to another thread.
 */
#ifndef DAEMON_SAMPLER_SAMPLER_H
#define DAEMON_SAMPLER_SAMPLER_H

#include "base/array.h"
#include "daemon/sampler/thread.h"

struct sampler {
	record_handler handler;
	void *data;
	struct array sources;    /* struct sampled_source *, those that are wanted */
	struct array threads;    /* struct sampler_thread *, oldest first */
	int64_t drain_period_ns; /* how often sampler_drain must be called */
	bool needs_new_threads;
};

void sampler_init(struct sampler *sampler, record_handler handler, void *data);

/* Leaves behind the threads that hang in a driver. */
void sampler_finish(struct sampler *sampler);

/*
 * Starts to meet the demand on the sources of `devices`, an array of struct sampled_device *. Each
 * is read at once, and with `reads_once_more` so is each that is no longer wanted.
 */
void sampler_plan(struct sampler *sampler, const struct array *devices, bool reads_once_more);

/* Hands over what was read, and a RECORD_STALLED for each source that hangs. */
void sampler_drain(struct sampler *sampler);

/* Whether the readings that the plans so far have asked for are all handed over. */
bool sampler_is_settled(const struct sampler *sampler);

#endif
