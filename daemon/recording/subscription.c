#include "daemon/recording/subscription.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "protos/vocabulary.h"

/* Past this, a level that is read now says nothing about the time since the last one. */
#define HOLE_PERIODS 4
#define HOLE_NS NS_PER_S

#define GAP_REASON_PAUSED "paused, so that the idle GPU can sleep"

enum tick_absence {
	ABSENCE_UNREAD, /* the totals run on, so the next value will cover this time too */
	ABSENCE_LOST,
	ABSENCE_GPU_OFF,
};

static size_t value_count(const struct subscription *self)
{
	return array_count(&self->out.choices, struct counter_choice);
}

static struct array *choices_of_scope(struct subscription *self, const struct counter *counter)
{
	if (counter_is_per_thread(counter))
		return &self->threads.choices;
	return counter->spec.flags & COUNTER_PER_PROCESS ? &self->processes.choices
							 : &self->out.choices;
}

static const struct counter_choice *choice_at(const struct subscription *self, size_t index)
{
	return (const struct counter_choice *)self->out.choices.data + index;
}

static void init_counters(struct subscription *self)
{
	self->values = xcalloc(value_count(self), sizeof(*self->values));
	for (size_t i = 0; i < value_count(self); i++) {
		self->has_totals |= choice_has_totals(choice_at(self, i));
		rules_bind(self->subscriber.rules, &choice_at(self, i)->counter->spec, i,
			   &self->checks);
	}
	meter_init(&self->meter, &self->out.choices);
}

struct subscription *subscription_create(const struct subscriber *subscriber,
					 struct sampled_source *sampled,
					 const struct array *choices)
{
	struct subscription *self = xcalloc(1, sizeof(*self));
	self->subscriber = *subscriber;
	self->sampled = sampled;
	self->out.source = sampled->source;
	self->pacer.period_ns = self->demand.period_ns = subscriber->period_ns;
	self->processes.consumer = subscriber->consumer;
	self->processes.processes = subscriber->processes;
	self->threads = self->processes;
	self->threads.are_threads = true;
	array_for_each(const struct counter_choice, choice, choices) {
		array_append(choices_of_scope(self, choice->counter), choice, sizeof(*choice));
		demand_add_counter(&self->demand, choice->counter);
		self->counter_count++;
	}
	init_counters(self);

	/* The next plan has a new number only if it must read more than the present one. */
	bool is_served = demand_covers(&sampled->planned, &self->demand);
	self->first_plan = sampled->plan + !is_served;
	self->last_plan = UINT32_MAX;
	self->start_ns = is_served ? clock_now_ns() : 0;
	array_add_pointer(&sampled->subscriptions, self);
	subscriber->consumer->ops->begin_source(subscriber->consumer, &self->out);
	return self;
}

void subscription_stop(struct subscription *self, int64_t time_ns)
{
	self->stop_ns = time_ns;
	self->last_plan = self->sampled->plan;
}

int64_t subscription_period_ns(const struct subscription *self)
{
	return MAX(self->subscriber.period_ns, self->sampled->period_ns);
}

static void check_values(struct subscription *self, int64_t time_ns, bool gpu_is_off)
{
	for (size_t i = 0; !self->has_data && i < value_count(self); i++)
		self->has_data = !isnan(self->values[i]);
	array_for_each(struct rule_check, check, &self->checks) {
		/* The zeros of a sleeping GPU are not what a rule about low values means. */
		double value = self->values[check->index];
		double judged = gpu_is_off && value == 0 ? NAN : value;
		self->subscriber.on_rule(self->subscriber.data,
					 rule_check_value(check, judged, time_ns), time_ns);
	}
}

static void send_tick(struct subscription *self, struct consumer_tick *tick)
{
	struct consumer *consumer = self->subscriber.consumer;
	tick->previous_ns = self->last_ns;
	tick->values = self->values;
	consumer->ops->take_tick(consumer, &self->out, tick);
	self->gap_reason = tick->gap_reason;
	self->last_ns = MAX(self->last_ns, tick->time_ns);
}

/* Whether it is a rate that is 0 while the GPU is off. */
static bool counts_work(const struct counter_choice *choice)
{
	return choice->source->power == SOURCE_AWAKE_WHILE_OPEN && choice_is_rate(choice) &&
	       choice->counter->spec.unit != UNIT_WATT;
}

static void send_absence(struct subscription *self, int64_t time_ns, enum tick_absence absence,
			 const char *reason)
{
	/* Busy time and rates are about the past, when the GPU may still have been awake. */
	bool was_asleep = !self->last_ns || self->last_state == RECORD_ASLEEP;
	bool was_idle = was_asleep || self->last_state == RECORD_PAUSED;
	for (size_t i = 0; i < value_count(self); i++) {
		enum role role = choice_at(self, i)->counter->role;
		bool is_zero = absence == ABSENCE_GPU_OFF &&
			       (role == ROLE_FREQUENCY || (role == ROLE_BUSY && was_idle) ||
				(was_asleep && counts_work(choice_at(self, i))));
		self->values[i] = is_zero ? 0 : NAN;
	}
	check_values(self, time_ns, true);
	if (absence != ABSENCE_UNREAD) {
		meter_restart(&self->meter);
		process_rows_interrupt(&self->processes, self->last_ns);
		process_rows_interrupt(&self->threads, self->last_ns);
	}
	send_tick(self, &(struct consumer_tick){ .time_ns = time_ns,
						 .gap_reason = reason,
						 .totals_run_on = absence == ABSENCE_UNREAD });
}

static void send_reading(struct subscription *self, const struct sampler_record *record)
{
	bool is_series = !self->out.source->reports_changes;
	const char *reason = self->restart_reason ? self->restart_reason : record->reason;
	bool loses_totals =
		self->restarts && self->meter.time_ns && self->last_state != RECORD_ASLEEP;
	if (self->restarts)
		meter_restart(&self->meter);
	if (!is_series && reason)
		send_absence(self, record->time_ns, ABSENCE_LOST, reason);
	meter_advance(&self->meter, record->values, record->time_ns);
	meter_evaluate(&self->meter, &self->out.choices, self->values);
	for (size_t i = 0; record->gpu_is_off && i < value_count(self); i++) {
		if (choice_at(self, i)->counter->role == ROLE_FREQUENCY)
			self->values[i] = 0;
	}
	check_values(self, record->time_ns, record->gpu_is_off);
	process_rows_add_record(&self->processes, record, self->restarts);
	process_rows_add_record(&self->threads, record, self->restarts);
	self->has_data |= self->processes.rows.size || self->threads.rows.size;

	const char *problem = is_series ? self->meter.problem : NULL;
	if (!problem && loses_totals && self->has_totals)
		problem = "the counters were restarted";
	send_tick(self, &(struct consumer_tick){ .time_ns = record->time_ns,
						 .gap_reason = problem && reason ? reason : problem,
						 .is_reading = true });
	self->restarts = false;
	self->restart_reason = NULL;
}

static void mark_hole_before(struct subscription *self, const struct sampler_record *record)
{
	int64_t period_ns = subscription_period_ns(self), hole_ns = record->time_ns - self->last_ns;
	/* The source may have been slower when the record was read than it is now. */
	period_ns = MAX(period_ns, record->period_ns);
	bool is_hole = self->lost_samples ? hole_ns > 2 * period_ns
					  : hole_ns > HOLE_PERIODS * period_ns + HOLE_NS;
	if (is_hole && self->last_ns && record->state != RECORD_STALLED &&
	    !self->out.source->reports_changes)
		send_absence(self, record->time_ns - period_ns, ABSENCE_UNREAD,
			     self->lost_samples ? "samples were dropped" : "no samples were taken");
	self->lost_samples = false;
}

static void send_record(struct subscription *self, const struct sampler_record *record)
{
	const struct subscriber *subscriber = &self->subscriber;
	if (subscriber->consumer->is_full) {
		self->dropped++;
		self->lost_samples = true;
		return;
	}

	mark_hole_before(self, record);
	switch ((enum record_state)record->state) {
	case RECORD_READ:
		send_reading(self, record);
		break;
	case RECORD_PAUSED:
		self->has_data = true;
		/* At the first tick a work signal has nothing to differ from, idle GPU or not. */
		if (self->ticks > 0)
			send_absence(self, record->time_ns, ABSENCE_UNREAD, GAP_REASON_PAUSED);
		break;
	case RECORD_ASLEEP:
		self->has_data = true;
		send_absence(self, record->time_ns, ABSENCE_GPU_OFF, GAP_REASON_ASLEEP);
		break;
	case RECORD_FAILED:
		send_absence(self, record->time_ns, ABSENCE_LOST,
			     record->reason ? record->reason : strerror(record->error));
		break;
	case RECORD_STALLED:
		send_absence(self, record->time_ns, ABSENCE_LOST, "the driver does not answer");
		if (self->last_state != RECORD_STALLED)
			subscriber->on_rule(subscriber->data,
					    rules_find(subscriber->rules, RULE_STALL),
					    record->time_ns);
		break;
	}
	self->last_state = record->state;
	self->ticks += record->state != RECORD_STALLED && !self->out.source->reports_changes;
}

/* The totals of `after` may have new origins. What they rose by before it still counts. */
static void rejoin(struct subscription *self, const struct sampler_record *after)
{
	const struct sampler_record *before = pacer_take_skipped(&self->pacer);
	if (before)
		meter_bank(&self->meter, before->values, before->time_ns);
	meter_rebase(&self->meter, after->values, after->time_ns);
	process_rows_rejoin(&self->processes, before, after);
	process_rows_rejoin(&self->threads, before, after);
}

void subscription_take(struct subscription *self, const struct sampler_record *record)
{
	if (record->plan < self->first_plan || record->plan > self->last_plan ||
	    record->time_ns < self->start_ns || (self->stop_ns && self->last_ns >= self->stop_ns))
		return;

	self->missed_ns += record->missed_ticks * record->period_ns;
	self->dropped += record->dropped;
	self->lost_samples |= record->dropped > 0;
	if (record->gpu_was_reset)
		self->subscriber.on_reset(self->subscriber.data, self->out.source->gpu->id,
					  record->time_ns);
	/* A thread that was replaced may hand over its last reading after the next one's first. */
	if (record->time_ns < self->meter.baseline_ns && !self->out.source->reports_changes)
		return;
	if (record->is_baseline && self->pacer.has_read && !record->restarted) {
		rejoin(self, record);
		return;
	}

	const struct sampler_record *taken[2] = { record };
	size_t count = self->out.source->reports_changes
			       ? 1
			       : pacer_take(&self->pacer, record, self->stop_ns, taken);
	/* A device's timer can follow a late sample so closely that the two make one. */
	if (count == 0 && !record->is_extra && record->period_ns >= self->pacer.period_ns)
		self->missed_ns += record->period_ns;
	if (count == 2)
		send_record(self, taken[0]);
	if (record->restarted) {
		self->restarts = true;
		self->restart_reason = record->gpu_was_reset ? "the GPU was reset" : record->reason;
	}
	if (count > 0)
		send_record(self, record);
}

void subscription_end(struct subscription *self)
{
	const struct sampler_record *latest = pacer_take_latest(&self->pacer);
	if (latest)
		send_record(self, latest);
}

void subscription_destroy(struct subscription *self, int64_t time_ns, const char *reason)
{
	struct consumer *consumer = self->subscriber.consumer;
	time_ns = MAX(time_ns, self->last_ns + 1);
	if (reason || self->last_state == RECORD_PAUSED)
		send_absence(self, time_ns, ABSENCE_LOST, reason ? reason : self->gap_reason);
	if (consumer->ops->end_source)
		consumer->ops->end_source(consumer, &self->out, time_ns);
	process_rows_finish(&self->threads, time_ns, reason != NULL);
	process_rows_finish(&self->processes, time_ns, reason != NULL);

	array_remove_pointer(&self->sampled->subscriptions, self);
	array_finish(&self->checks);
	array_finish(&self->out.choices);
	pacer_finish(&self->pacer);
	meter_finish(&self->meter);
	free(self->values);
	free(self);
}
