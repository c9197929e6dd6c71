/* One recording's share of one feed: takes records at its period, and writes values and gaps. */
#ifndef DAEMON_RECORDING_TAP_H
#define DAEMON_RECORDING_TAP_H

#include "daemon/encoder/runs.h"
#include "daemon/recording/meter.h"
#include "daemon/recording/pacer.h"
#include "daemon/recording/process_rows.h"
#include "daemon/sampler/feed.h"

struct recording;

struct tap {
	struct recording *recording;
	struct feed *feed;
	uint32_t first_plan; /* the plans that read this tap's inputs */
	uint32_t last_plan;

	struct array outputs; /* struct output, the device's counters */
	size_t counter_count;
	struct pacer pacer;
	struct meter meter;
	struct runs runs;
	struct counter_value *values;
	struct process_rows processes;
	struct trace_track *gaps;

	int64_t last_ns; /* of the latest record taken */
	enum record_state last_state;
	bool restarts; /* these two carry over from records that were not due */
	const char *restart_reason;
	bool lost_samples;

	uint64_t ticks;
	int64_t missed_ns;
};

/* `choices` is an array of struct choice, all of the feed's source. */
struct tap *tap_create(struct recording *recording, struct feed *feed, const struct array *choices);

/* `reason` is why the device is no longer there, or NULL when the recording ends. */
void tap_destroy(struct tap *tap, int64_t time_ns, const char *reason);

void tap_add_demand(const struct tap *tap);
void tap_take(struct tap *tap, const struct record *record);

/* The recording's period, or the source's if that is longer. */
int64_t tap_period_ns(const struct tap *tap);

#endif
