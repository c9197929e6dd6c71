/* The counters of a GPU, of the system, or of a process on either, in a live table. */
#ifndef DAEMON_LIVE_COUNTERS_H
#define DAEMON_LIVE_COUNTERS_H

#include "base/pool.h"
#include "daemon/recording/consumer.h"
#include "protos/control.pb-c.h"

/* It outlives its source, so that its integral goes on when a GPU returns. */
struct live_counter {
	Gputap__LiveCounter message; /* owns its strings but `gap`; has no value */
	double polled;               /* the latest value, or NaN */
	double changed; /* the same from a source of changes, which is used if there is no other */
	const char *gap_reason;
	int64_t covered_ns; /* the integral has had its chance up to this time; 0 at first */
};

/* `counters` is an array of struct live_counter *. Finds the one for a choice, or adds it. */
struct live_counter *live_counters_get(struct array *counters, const struct counter_choice *choice);
void live_counters_finish(struct array *counters);

/* Takes the value that the tick has for the choice. */
void live_counter_take(struct live_counter *counter, const struct counter_choice *choice,
		       const struct consumer_tick *tick, double value);

/* The choice's source has stopped, or no longer lists the process. */
void live_counter_lose(struct live_counter *counter, const struct counter_choice *choice);

Gputap__LiveCounter **live_counters_describe(const struct array *counters, struct pool *pool,
					     size_t *count);

#endif
