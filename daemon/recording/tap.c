#include "daemon/recording/tap.h"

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

static struct encoder *encoder_of(const struct tap *tap)
{
	return &tap->recording->encoder;
}

static void add_output(struct tap *tap, const struct choice *choice, struct array *ids)
{
	const struct counter_spec *spec = &choice->counter->spec;
	struct output *output = array_add(&tap->outputs, sizeof(*output));
	output->counter = choice->counter;
	output->id = choice->id;
	output->has_totals = choice_has_totals(choice);
	output->is_frequency = strcmp(spec->name, NAME_FREQUENCY) == 0;
	output->is_busy = strcmp(spec->name, NAME_BUSY) == 0;
	rules_bind(&tap->recording->rules, spec, &output->checks);

	struct encoder *encoder = encoder_of(tap);
	if (recording_uses_own_track(tap->recording, spec))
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

struct tap *tap_create(struct recording *recording, struct feed *feed, const struct array *choices)
{
	struct tap *tap = xcalloc(1, sizeof(*tap));
	tap->recording = recording;
	tap->feed = feed;
	tap->first_plan = feed->plan + 1;
	tap->last_plan = UINT32_MAX;
	tap->pacer.period_ns = recording->settings->period_ns;
	tap->counter_count = array_count(choices, struct choice);
	tap->processes.encoder = encoder_of(tap);
	tap->gaps = gap_track(encoder_of(tap), feed->source);

	struct array of_device = { 0 }, ids = { 0 };
	array_for_each(const struct choice, choice, choices) {
		bool is_per_process = choice->counter->spec.flags & COUNTER_PER_PROCESS;
		array_append(is_per_process ? &tap->processes.choices : &of_device, choice,
			     sizeof(*choice));
		if (!is_per_process)
			add_output(tap, choice, &ids);
	}
	meter_init(&tap->meter, &of_device);
	runs_init(&tap->runs, ids.data, array_count(&ids, uint32_t));
	tap->values = xcalloc(tap->runs.count, sizeof(*tap->values));
	array_finish(&of_device);
	array_finish(&ids);

	array_add_pointer(&encoder_of(tap)->runs, &tap->runs);
	array_add_pointer(&feed->taps, tap);
	return tap;
}

static void demand_inputs(struct demand *demand, const struct counter *counter)
{
	array_for_each(const unsigned, input, &counter->formula.inputs)
		demand->inputs[*input] = true;
}

void tap_add_demand(const struct tap *tap)
{
	struct demand *demand = &tap->feed->demand;
	demand_add_period(demand, tap->recording->settings->period_ns);
	array_for_each(const struct output, output, &tap->outputs) {
		demand_inputs(demand, output->counter);
		demand->frequency |= output->is_frequency;
	}
	array_for_each(const struct choice, choice, &tap->processes.choices) {
		demand_inputs(demand, choice->counter);
		demand->processes = true;
	}
}

int64_t tap_period_ns(const struct tap *tap)
{
	return MAX(tap->recording->settings->period_ns, tap->feed->period_ns);
}

/* The values of one tick, on their way out. */
struct tick {
	int64_t time_ns;
	size_t count;
	bool gpu_is_off;
	bool lacks_frequency;
	bool lacks_memory;
};

static void put(struct tap *tap, struct tick *tick, struct output *output, double value)
{
	const struct trace_track *track = output->writer.track;
	if (track)
		track_writer_put(&output->writer, encoder_of(tap), tick->time_ns, value);
	else
		tap->values[tick->count++] = (struct counter_value){ output->id, value };

	if (!isnan(value)) {
		tap->recording->has_data = true;
		/* The zeros of a sleeping GPU are not what a rule about low values means. */
		array_for_each(struct rule_check, check, &output->checks) {
			if (!tick->gpu_is_off || value != 0)
				recording_fire(tap->recording, rule_check_value(check, value),
					       tick->time_ns);
		}
	} else if (track && !track->is_followed && !output->writer.reports_changes) {
		*(output->is_frequency ? &tick->lacks_frequency : &tick->lacks_memory) = true;
	}
}

/* A value covers the time since the tick before, and so does the gap that explains its absence. */
static void end_tick(struct tap *tap, const struct tick *tick, const char *gap_reason)
{
	struct sink *sink = tap->recording->sink;
	if (sink->ops->take_counters)
		sink->ops->take_counters(sink, tick->time_ns, tap->values, tick->count);
	else
		runs_add(&tap->runs, &encoder_of(tap)->out, tick->time_ns, tap->values,
			 tick->count);

	if (gap_reason || tap->gaps->gap.reason[0]) {
		struct gap_slice gap = { .source = tap->feed->source->name };
		if (gap_reason) {
			memcpy(gap.reason, gap_reason, strnlen(gap_reason, sizeof(gap.reason) - 1));
			gap.frequency = tick->lacks_frequency;
			gap.memory = tick->lacks_memory;
		}
		/* Frequency and memory stay unknown until the moment that they are read again. */
		const struct gap_slice *open = &tap->gaps->gap;
		bool ends_now = !gap_reason && (open->frequency || open->memory);
		encoder_set_gap(encoder_of(tap), tap->gaps,
				tap->last_ns && !ends_now ? tap->last_ns : tick->time_ns, &gap);
	}
	tap->last_ns = MAX(tap->last_ns, tick->time_ns);
}

static void write_absence(struct tap *tap, int64_t time_ns, enum absence absence,
			  const char *reason)
{
	struct tick tick = { .time_ns = time_ns, .gpu_is_off = absence == ABSENCE_GPU_OFF };
	array_for_each(struct output, output, &tap->outputs) {
		if (output->writer.track)
			track_writer_lose(&output->writer);
		/* Busy time is about the past, when the GPU may still have been awake. */
		bool was_idle = !tap->last_ns || tap->last_state == RECORD_ASLEEP ||
				tap->last_state == RECORD_PAUSED;
		if (tick.gpu_is_off && (output->is_frequency || (output->is_busy && was_idle)))
			put(tap, &tick, output, 0);
		else if (absence != ABSENCE_UNREAD || !output->has_totals)
			put(tap, &tick, output, NAN);
	}
	if (absence != ABSENCE_UNREAD) {
		meter_restart(&tap->meter);
		process_rows_interrupt(&tap->processes, tap->last_ns);
	}
	end_tick(tap, &tick, reason);
}

static void write_reading(struct tap *tap, const struct record *record)
{
	bool is_series = !tap->feed->source->reports_changes;
	const char *reason = tap->restart_reason ? tap->restart_reason : record->reason;
	bool loses_totals = tap->restarts && tap->meter.time_ns && tap->last_state != RECORD_ASLEEP;
	if (tap->restarts)
		meter_restart(&tap->meter);
	if (!is_series && reason)
		write_absence(tap, record->time_ns, ABSENCE_LOST, reason);
	meter_advance(&tap->meter, record->values, record->time_ns);

	/* The first value after the GPU's return would seem to cover the time that it was away. */
	bool follows_removal = !tap->last_ns && tap->gaps->gap.reason[0];
	bool lost_a_total = false;
	struct tick tick = { .time_ns = record->time_ns, .gpu_is_off = record->gpu_is_off };
	array_for_each(struct output, output, &tap->outputs) {
		double value = meter_evaluate(&tap->meter, output->counter);
		if (output->is_frequency && record->gpu_is_off)
			value = 0;
		put(tap, &tick, output, follows_removal && !output->writer.track ? NAN : value);
		lost_a_total |= loses_totals && output->has_totals;
	}
	process_rows_add_record(&tap->processes, record, tap->restarts);
	tap->recording->has_data |= tap->processes.rows.size > 0;

	const char *problem = is_series ? tap->meter.problem : NULL;
	if (!problem && lost_a_total)
		problem = "the counters were restarted";
	end_tick(tap, &tick, problem && reason ? reason : problem);
	tap->restarts = false;
	tap->restart_reason = NULL;
}

static void write_failure(struct tap *tap, const struct record *record)
{
	char reason[sizeof(tap->gaps->gap.reason)];
	format_into(reason, sizeof(reason), "%s",
		    record->reason ? record->reason : strerror(record->error));
	write_absence(tap, record->time_ns, ABSENCE_LOST, reason);
}

static void mark_hole_before(struct tap *tap, const struct record *record)
{
	int64_t period_ns = tap_period_ns(tap), hole_ns = record->time_ns - tap->last_ns;
	bool is_hole = tap->lost_samples ? hole_ns > 2 * period_ns
					 : hole_ns > HOLE_PERIODS * period_ns + HOLE_NS;
	if (is_hole && tap->last_ns && record->state != RECORD_STALLED &&
	    !tap->feed->source->reports_changes)
		write_absence(tap, record->time_ns - period_ns, ABSENCE_UNREAD,
			      tap->lost_samples ? "samples were dropped" : "no samples were taken");
	tap->lost_samples = false;
}

static void write_record(struct tap *tap, const struct record *record)
{
	struct recording *recording = tap->recording;
	if (recording->sink_is_full) {
		recording->dropped++;
		tap->lost_samples = true;
		return;
	}

	mark_hole_before(tap, record);
	switch ((enum record_state)record->state) {
	case RECORD_READ:
		write_reading(tap, record);
		break;
	case RECORD_PAUSED:
		recording->has_data = true;
		/* At the first tick a work signal has nothing to differ from, idle GPU or not. */
		if (tap->ticks > 0)
			write_absence(tap, record->time_ns, ABSENCE_UNREAD,
				      "paused, so that the idle GPU can sleep");
		break;
	case RECORD_ASLEEP:
		recording->has_data = true;
		write_absence(tap, record->time_ns, ABSENCE_GPU_OFF, "the GPU is asleep");
		break;
	case RECORD_FAILED:
		write_failure(tap, record);
		break;
	case RECORD_STALLED:
		write_absence(tap, record->time_ns, ABSENCE_LOST, "the driver does not answer");
		if (tap->last_state != RECORD_STALLED)
			recording_fire(recording, rules_find(&recording->rules, RULE_STALL),
				       record->time_ns);
		break;
	}
	tap->last_state = record->state;
	tap->ticks += record->state != RECORD_STALLED && !tap->feed->source->reports_changes;
}

void tap_take(struct tap *tap, const struct record *record)
{
	struct recording *recording = tap->recording;
	if (record->plan < tap->first_plan || record->plan > tap->last_plan)
		return;

	tap->missed_ns += record->missed_ticks * record->period_ns;
	recording->dropped += record->dropped;
	tap->lost_samples |= record->dropped > 0;
	if (record->restarted) {
		tap->restarts = true;
		tap->restart_reason = record->gpu_was_reset ? "the GPU was reset" : record->reason;
	}
	if (record->gpu_was_reset)
		recording_note_reset(recording, tap->feed->source->gpu->id, record->time_ns);

	const struct record *taken[2] = { record };
	size_t count = tap->feed->source->reports_changes
			       ? 1
			       : pacer_take(&tap->pacer, record, recording->stop_ns, taken);
	for (size_t i = 0; i < count; i++)
		write_record(tap, taken[i]);
}

/* A first value covers no time, so a very short recording would have nothing to show. */
static void hold_only_reading(struct tap *tap, int64_t until_ns)
{
	struct tick tick = { .time_ns = until_ns };
	array_for_each(struct output, output, &tap->outputs) {
		if (!output->has_totals && !output->writer.track)
			put(tap, &tick, output, meter_evaluate(&tap->meter, output->counter));
	}
	end_tick(tap, &tick, tap->gaps->gap.reason[0] ? tap->gaps->gap.reason : NULL);
}

void tap_destroy(struct tap *tap, int64_t time_ns, const char *reason)
{
	struct encoder *encoder = encoder_of(tap);
	time_ns = MAX(time_ns, tap->last_ns + 1);
	if (reason)
		write_absence(tap, time_ns, ABSENCE_LOST, reason);
	else if (tap->last_state == RECORD_PAUSED)
		write_absence(tap, time_ns, ABSENCE_LOST, tap->gaps->gap.reason);
	else if (tap->ticks == 1 && tap->last_state == RECORD_READ &&
		 !tap->recording->sink->ops->take_counters)
		hold_only_reading(tap, time_ns);
	runs_close(&tap->runs, &encoder->out);
	process_rows_finish(&tap->processes, time_ns, reason != NULL);

	array_remove_pointer(&encoder->runs, &tap->runs);
	array_remove_pointer(&tap->feed->taps, tap);
	array_for_each(struct output, output, &tap->outputs)
		array_finish(&output->checks);
	array_finish(&tap->outputs);
	pacer_finish(&tap->pacer);
	meter_finish(&tap->meter);
	runs_finish(&tap->runs);
	free(tap->values);
	free(tap);
}
