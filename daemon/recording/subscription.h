/*
 * One recording's share of one sampled source. It takes the source's records at the recording's
 * period, and turns them into values and gaps for the consumer.
 */
#ifndef DAEMON_RECORDING_SUBSCRIPTION_H
#define DAEMON_RECORDING_SUBSCRIPTION_H

#include "daemon/recording/meter.h"
#include "daemon/recording/pacer.h"
#include "daemon/recording/process_rows.h"
#include "daemon/recording/rules.h"
#include "daemon/sampler/sampled_source.h"

/* What a subscription needs of its recording. */
struct subscriber {
	struct consumer *consumer;
	struct recording_processes *processes;
	struct watch_rules *rules;
	int64_t period_ns;

	/* The rule may be NULL. */
	void (*on_rule)(void *data, const struct watch_rule *rule, int64_t time_ns);
	void (*on_reset)(void *data, uint32_t gpu_id, int64_t time_ns);
	void *data;
};

struct subscription {
	struct subscriber subscriber;
	struct sampled_source *sampled;
	uint32_t first_plan; /* the plans of the source that read this subscription's inputs */
	uint32_t last_plan;
	int64_t start_ns; /* 0 unless the source was being sampled already */
	int64_t stop_ns;  /* 0 while the recording runs */

	struct consumer_source out;
	double *values;      /* one for each of out.choices */
	struct array checks; /* struct rule_check */
	bool has_totals;
	struct pacer pacer;
	struct meter meter;
	struct process_rows processes;
	struct process_rows threads;

	int64_t last_ns; /* of the latest tick */
	enum record_state last_state;
	const char *gap_reason; /* of the latest tick, or NULL */
	bool restarts;          /* these three carry over from records that were not sent */
	const char *restart_reason;
	bool lost_samples;

	bool has_data;
	uint64_t ticks;
	int64_t missed_ns;
	uint64_t dropped; /* since the recording last collected the count */

	size_t counter_count; /* of all scopes */
	struct source_demand demand;
};

/* `choices` is an array of struct counter_choice, all of that source. */
struct subscription *subscription_create(const struct subscriber *subscriber,
					 struct sampled_source *sampled,
					 const struct array *choices);

/* `reason` is why the device is no longer there, or NULL when the recording ends. */
void subscription_destroy(struct subscription *self, int64_t time_ns, const char *reason);

/* It takes one more reading, if that comes under the source's present plan. */
void subscription_stop(struct subscription *self, int64_t time_ns);

void subscription_take(struct subscription *self, const struct sampler_record *record);

/* No more records will come. If none came after the stop, the latest takes its place. */
void subscription_end(struct subscription *self);

/* The recording's period, or the source's if that is longer. */
int64_t subscription_period_ns(const struct subscription *self);

#endif
