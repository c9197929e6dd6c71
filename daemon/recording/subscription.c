#include "daemon/recording/subscription.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "daemon/recording/recording.h"
#include "daemon/recording/track_writer.h"

/* Past this, a level that is read now says nothing about the time since the last one. */
#define HOLE_PERIODS 4
#define HOLE_NS NS_PER_S

struct output {
	const struct counter *counter;
	uint32_t id;
	bool has_totals;
	bool is_frequency;
	bool is_busy;
	struct track_writer writer; /* for the two with tracks of their own; else no track */
	struct array checks;        /* struct rule_check */
};

enum absence {
	ABSENCE_UNREAD, /* the totals run on, so the next value will cover this time too */
	ABSENCE_LOST,
	ABSENCE_GPU_OFF,
};

static struct encoder *encoder_of(const struct subscription *subscription)
{
	return &subscription->recording->encoder;
}

static void add_output(struct subscription *subscription, const struct counter_choice *choice,
		       struct array *ids)
{
	const struct counter_spec *spec = &choice->counter->spec;
	struct output *output = array_add(&subscription->outputs, sizeof(*output));
	output->counter = choice->counter;
	output->id = choice->id;
	output->has_totals = choice_has_totals(choice);
	output->is_frequency = strcmp(spec->name, NAME_FREQUENCY) == 0;
	output->is_busy = strcmp(spec->name, NAME_BUSY) == 0;
	rules_bind(&subscription->recording->rules, spec, &output->checks);

	struct encoder *encoder = encoder_of(subscription);
	if (recording_uses_own_track(subscription->recording, spec))
		track_writer_init(&output->writer,
				  encoder_counter_track(encoder, encoder->system,
							choice->source->gpu->id, spec),
				  choice->source->reports_changes);
	else
		array_append(ids, &choice->id, sizeof(choice->id));
}

static struct trace_track *gap_track(struct encoder *encoder, const struct source *source)
{
	unsigned namesakes = 0;
	array_for_each(struct source *, other, &source->gpu->sources) {
		if (*other == source)
			break;
		namesakes += strcmp((*other)->name, source->name) == 0;
	}
	char name[96];
	format_into(name, sizeof(name), namesakes ? "GPU %u gaps: %s %u" : "GPU %u gaps: %s",
		    source->gpu->id, source->name, namesakes + 1);
	return encoder_slice_track(encoder, encoder->system, source->gpu->id, name);
}

struct subscription *subscription_create(struct recording *recording,
					 struct sampled_source *sampled,
					 const struct array *choices)
{
	struct subscription *subscription = xcalloc(1, sizeof(*subscription));
	subscription->recording = recording;
	subscription->sampled = sampled;
	subscription->first_plan = sampled->plan + 1;
	subscription->last_plan = UINT32_MAX;
	subscription->pacer.period_ns = recording->settings->period_ns;
	subscription->counter_count = array_count(choices, struct counter_choice);
	subscription->processes.encoder = encoder_of(subscription);
	subscription->gaps = gap_track(encoder_of(subscription), sampled->source);

	struct array of_device = { 0 }, ids = { 0 };
	array_for_each(const struct counter_choice, choice, choices) {
		bool is_per_process = choice->counter->spec.flags & COUNTER_PER_PROCESS;
		array_append(is_per_process ? &subscription->processes.choices : &of_device, choice,
			     sizeof(*choice));
		if (!is_per_process)
			add_output(subscription, choice, &ids);
	}
	meter_init(&subscription->meter, &of_device);
	runs_init(&subscription->runs, ids.data, array_count(&ids, uint32_t));
	subscription->values = xcalloc(subscription->runs.count, sizeof(*subscription->values));
	array_finish(&of_device);
	array_finish(&ids);

	array_add_pointer(&encoder_of(subscription)->runs, &subscription->runs);
	array_add_pointer(&sampled->subscriptions, subscription);
	return subscription;
}

static void demand_inputs(struct source_demand *demand, const struct counter *counter)
{
	array_for_each(const unsigned, input, &counter->formula.inputs)
		demand->inputs[*input] = true;
}

void subscription_add_demand(const struct subscription *subscription)
{
	struct source_demand *demand = &subscription->sampled->demand;
	demand_add_period(demand, subscription->recording->settings->period_ns);
	array_for_each(const struct output, output, &subscription->outputs) {
		demand_inputs(demand, output->counter);
		demand->frequency |= output->is_frequency;
	}
	array_for_each(const struct counter_choice, choice, &subscription->processes.choices) {
		demand_inputs(demand, choice->counter);
		demand->processes = true;
	}
}

int64_t subscription_period_ns(const struct subscription *subscription)
{
	return MAX(subscription->recording->settings->period_ns, subscription->sampled->period_ns);
}

/* The values of one tick, on their way out. */
struct tick {
	int64_t time_ns;
	size_t count;
	bool gpu_is_off;
	bool lacks_frequency;
	bool lacks_memory;
};

static void put(struct subscription *subscription, struct tick *tick, struct output *output,
		double value)
{
	const struct trace_track *track = output->writer.track;
	if (track)
		track_writer_put(&output->writer, encoder_of(subscription), tick->time_ns, value);
	else
		subscription->values[tick->count++] = (struct counter_value){ output->id, value };

	if (!isnan(value)) {
		subscription->recording->has_data = true;
		/* The zeros of a sleeping GPU are not what a rule about low values means. */
		array_for_each(struct rule_check, check, &output->checks) {
			if (!tick->gpu_is_off || value != 0)
				recording_fire(subscription->recording,
					       rule_check_value(check, value), tick->time_ns);
		}
	} else if (track && !track->is_followed && !output->writer.reports_changes) {
		*(output->is_frequency ? &tick->lacks_frequency : &tick->lacks_memory) = true;
	}
}

/* A value covers the time since the tick before, and so does the gap that explains its absence. */
static void end_tick(struct subscription *subscription, const struct tick *tick,
		     const char *gap_reason)
{
	struct sink *sink = subscription->recording->sink;
	if (sink->ops->take_counters)
		sink->ops->take_counters(sink, tick->time_ns, subscription->values, tick->count);
	else
		runs_add(&subscription->runs, &encoder_of(subscription)->out, tick->time_ns,
			 subscription->values, tick->count);

	if (gap_reason || subscription->gaps->gap.reason[0]) {
		struct gap_slice gap = { .source = subscription->sampled->source->name };
		if (gap_reason) {
			memcpy(gap.reason, gap_reason, strnlen(gap_reason, sizeof(gap.reason) - 1));
			gap.frequency = tick->lacks_frequency;
			gap.memory = tick->lacks_memory;
		}
		/* Frequency and memory stay unknown until the moment that they are read again. */
		const struct gap_slice *open = &subscription->gaps->gap;
		bool ends_now = !gap_reason && (open->frequency || open->memory);
		encoder_set_gap(encoder_of(subscription), subscription->gaps,
				subscription->last_ns && !ends_now ? subscription->last_ns
								   : tick->time_ns,
				&gap);
	}
	subscription->last_ns = MAX(subscription->last_ns, tick->time_ns);
}

static void write_absence(struct subscription *subscription, int64_t time_ns, enum absence absence,
			  const char *reason)
{
	struct tick tick = { .time_ns = time_ns, .gpu_is_off = absence == ABSENCE_GPU_OFF };
	array_for_each(struct output, output, &subscription->outputs) {
		if (output->writer.track)
			track_writer_lose(&output->writer);
		/* Busy time is about the past, when the GPU may still have been awake. */
		bool was_idle = !subscription->last_ns ||
				subscription->last_state == RECORD_ASLEEP ||
				subscription->last_state == RECORD_PAUSED;
		if (tick.gpu_is_off && (output->is_frequency || (output->is_busy && was_idle)))
			put(subscription, &tick, output, 0);
		else if (absence != ABSENCE_UNREAD || !output->has_totals)
			put(subscription, &tick, output, NAN);
	}
	if (absence != ABSENCE_UNREAD) {
		meter_restart(&subscription->meter);
		process_rows_interrupt(&subscription->processes, subscription->last_ns);
	}
	end_tick(subscription, &tick, reason);
}

static void write_reading(struct subscription *subscription, const struct sampler_record *record)
{
	bool is_series = !subscription->sampled->source->reports_changes;
	const char *reason =
		subscription->restart_reason ? subscription->restart_reason : record->reason;
	bool loses_totals = subscription->restarts && subscription->meter.time_ns &&
			    subscription->last_state != RECORD_ASLEEP;
	if (subscription->restarts)
		meter_restart(&subscription->meter);
	if (!is_series && reason)
		write_absence(subscription, record->time_ns, ABSENCE_LOST, reason);
	meter_advance(&subscription->meter, record->values, record->time_ns);

	/* The first value after the GPU's return would seem to cover the time that it was away. */
	bool follows_removal = !subscription->last_ns && subscription->gaps->gap.reason[0];
	bool lost_a_total = false;
	struct tick tick = { .time_ns = record->time_ns, .gpu_is_off = record->gpu_is_off };
	array_for_each(struct output, output, &subscription->outputs) {
		double value = meter_evaluate(&subscription->meter, output->counter);
		if (output->is_frequency && record->gpu_is_off)
			value = 0;
		put(subscription, &tick, output,
		    follows_removal && !output->writer.track ? NAN : value);
		lost_a_total |= loses_totals && output->has_totals;
	}
	process_rows_add_record(&subscription->processes, record, subscription->restarts);
	subscription->recording->has_data |= subscription->processes.rows.size > 0;

	const char *problem = is_series ? subscription->meter.problem : NULL;
	if (!problem && lost_a_total)
		problem = "the counters were restarted";
	end_tick(subscription, &tick, problem && reason ? reason : problem);
	subscription->restarts = false;
	subscription->restart_reason = NULL;
}

static void write_failure(struct subscription *subscription, const struct sampler_record *record)
{
	char reason[sizeof(subscription->gaps->gap.reason)];
	format_into(reason, sizeof(reason), "%s",
		    record->reason ? record->reason : strerror(record->error));
	write_absence(subscription, record->time_ns, ABSENCE_LOST, reason);
}

static void mark_hole_before(struct subscription *subscription, const struct sampler_record *record)
{
	int64_t period_ns = subscription_period_ns(subscription),
		hole_ns = record->time_ns - subscription->last_ns;
	bool is_hole = subscription->lost_samples ? hole_ns > 2 * period_ns
						  : hole_ns > HOLE_PERIODS * period_ns + HOLE_NS;
	if (is_hole && subscription->last_ns && record->state != RECORD_STALLED &&
	    !subscription->sampled->source->reports_changes)
		write_absence(subscription, record->time_ns - period_ns, ABSENCE_UNREAD,
			      subscription->lost_samples ? "samples were dropped"
							 : "no samples were taken");
	subscription->lost_samples = false;
}

static void write_record(struct subscription *subscription, const struct sampler_record *record)
{
	struct recording *recording = subscription->recording;
	if (recording->sink_is_full) {
		recording->dropped++;
		subscription->lost_samples = true;
		return;
	}

	mark_hole_before(subscription, record);
	switch ((enum record_state)record->state) {
	case RECORD_READ:
		write_reading(subscription, record);
		break;
	case RECORD_PAUSED:
		recording->has_data = true;
		/* At the first tick a work signal has nothing to differ from, idle GPU or not. */
		if (subscription->ticks > 0)
			write_absence(subscription, record->time_ns, ABSENCE_UNREAD,
				      "paused, so that the idle GPU can sleep");
		break;
	case RECORD_ASLEEP:
		recording->has_data = true;
		write_absence(subscription, record->time_ns, ABSENCE_GPU_OFF, "the GPU is asleep");
		break;
	case RECORD_FAILED:
		write_failure(subscription, record);
		break;
	case RECORD_STALLED:
		write_absence(subscription, record->time_ns, ABSENCE_LOST,
			      "the driver does not answer");
		if (subscription->last_state != RECORD_STALLED)
			recording_fire(recording, rules_find(&recording->rules, RULE_STALL),
				       record->time_ns);
		break;
	}
	subscription->last_state = record->state;
	subscription->ticks +=
		record->state != RECORD_STALLED && !subscription->sampled->source->reports_changes;
}

void subscription_take(struct subscription *subscription, const struct sampler_record *record)
{
	struct recording *recording = subscription->recording;
	if (record->plan < subscription->first_plan || record->plan > subscription->last_plan)
		return;

	subscription->missed_ns += record->missed_ticks * record->period_ns;
	recording->dropped += record->dropped;
	subscription->lost_samples |= record->dropped > 0;
	if (record->restarted) {
		subscription->restarts = true;
		subscription->restart_reason =
			record->gpu_was_reset ? "the GPU was reset" : record->reason;
	}
	if (record->gpu_was_reset)
		recording_note_reset(recording, subscription->sampled->source->gpu->id,
				     record->time_ns);

	const struct sampler_record *taken[2] = { record };
	size_t count =
		subscription->sampled->source->reports_changes
			? 1
			: pacer_take(&subscription->pacer, record, recording->stop_ns, taken);
	for (size_t i = 0; i < count; i++)
		write_record(subscription, taken[i]);
}

/* A first value covers no time, so a very short recording would have nothing to show. */
static void hold_only_reading(struct subscription *subscription, int64_t until_ns)
{
	struct tick tick = { .time_ns = until_ns };
	array_for_each(struct output, output, &subscription->outputs) {
		if (!output->has_totals && !output->writer.track)
			put(subscription, &tick, output,
			    meter_evaluate(&subscription->meter, output->counter));
	}
	end_tick(subscription, &tick,
		 subscription->gaps->gap.reason[0] ? subscription->gaps->gap.reason : NULL);
}

void subscription_destroy(struct subscription *subscription, int64_t time_ns, const char *reason)
{
	struct encoder *encoder = encoder_of(subscription);
	time_ns = MAX(time_ns, subscription->last_ns + 1);
	if (reason)
		write_absence(subscription, time_ns, ABSENCE_LOST, reason);
	else if (subscription->last_state == RECORD_PAUSED)
		write_absence(subscription, time_ns, ABSENCE_LOST, subscription->gaps->gap.reason);
	else if (subscription->ticks == 1 && subscription->last_state == RECORD_READ &&
		 !subscription->recording->sink->ops->take_counters)
		hold_only_reading(subscription, time_ns);
	runs_close(&subscription->runs, &encoder->out);
	process_rows_finish(&subscription->processes, time_ns, reason != NULL);

	array_remove_pointer(&encoder->runs, &subscription->runs);
	array_remove_pointer(&subscription->sampled->subscriptions, subscription);
	array_for_each(struct output, output, &subscription->outputs)
		array_finish(&output->checks);
	array_finish(&subscription->outputs);
	pacer_finish(&subscription->pacer);
	meter_finish(&subscription->meter);
	runs_finish(&subscription->runs);
	free(subscription->values);
	free(subscription);
}
