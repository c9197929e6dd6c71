/* One recording's share of one sampled source: takes records at its period, and writes values and
 * gaps. */
#ifndef DAEMON_RECORDING_SUBSCRIPTION_H
#define DAEMON_RECORDING_SUBSCRIPTION_H

#include "daemon/encoder/runs.h"
#include "daemon/recording/meter.h"
#include "daemon/recording/pacer.h"
#include "daemon/recording/process_rows.h"
#include "daemon/sampler/sampled_source.h"

struct recording;

struct subscription {
	struct recording *recording;
	struct sampled_source *sampled;
	uint32_t first_plan; /* the plans that read this subscription's inputs */
	uint32_t last_plan;

	struct array outputs; /* struct output, the device's counters */
	size_t counter_count;
	struct pacer pacer;
	struct meter meter;
	struct value_runs runs;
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

/* `choices` is an array of struct counter_choice, all of the sampled source's source. */
struct subscription *subscription_create(struct recording *recording,
					 struct sampled_source *sampled,
					 const struct array *choices);

/* `reason` is why the device is no longer there, or NULL when the recording ends. */
void subscription_destroy(struct subscription *subscription, int64_t time_ns, const char *reason);

void subscription_add_demand(const struct subscription *subscription);
void subscription_take(struct subscription *subscription, const struct sampler_record *record);

/* The recording's period, or the source's if that is longer. */
int64_t subscription_period_ns(const struct subscription *subscription);

#endif
