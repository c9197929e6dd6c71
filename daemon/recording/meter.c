#include "daemon/recording/meter.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/util.h"
#include "protos/vocabulary.h"

/* Drivers add a job's time when it ends. More than this is jobs that overlap, not a late one. */
#define MAX_CARRIED_BUSY_NS (100 * NS_PER_MS)

/* An interval of which more than this, and more than half, was not seen has no rates. */
#define MAX_UNSEEN_NS (100 * NS_PER_MS)

#define PERCENT_WITH_SKEW 105

void meter_init(struct meter *meter, const struct array *choices)
{
	*meter = (struct meter){ 0 };
	bool is_added[SOURCE_MAX_INPUTS] = { 0 };
	size_t width = 0;
	array_for_each(const struct counter_choice, choice, choices) {
		array_for_each(const unsigned, index, &choice->counter->formula.inputs) {
			if (is_added[*index])
				continue;
			is_added[*index] = true;
			width = MAX(width, *index + 1);
			struct meter_input input = {
				.index = *index,
				.kind = source_input(choice->source, *index)->kind,
				.baseline = READING_MISSING,
			};
			array_append(&meter->inputs, &input, sizeof(input));
		}
	}
	meter->values = xcalloc(width, sizeof(double));
}

void meter_finish(struct meter *meter)
{
	array_finish(&meter->inputs);
	free(meter->values);
}

void meter_restart(struct meter *meter)
{
	array_for_each(struct meter_input, input, &meter->inputs)
		input->baseline = READING_MISSING;
}

static inline double take_rise(struct meter *meter, struct meter_input *input, uint64_t total,
			       uint64_t elapsed_ns)
{
	uint64_t baseline = input->baseline;
	input->baseline = total;
	/* No total is above a baseline that is missing. */
	if (total == READING_MISSING || total < baseline) {
		if (total == READING_MISSING)
			meter->problem = "the device gave no reading";
		else if (baseline != READING_MISSING)
			meter->problem = "a counter stepped back";
		return NAN;
	}

	uint64_t rise = total - baseline;
	if (input->kind == INPUT_BUSY_NS && rise > elapsed_ns) {
		input->baseline -= MIN(rise - elapsed_ns, MAX_CARRIED_BUSY_NS);
		rise = elapsed_ns;
	}
	return (double)rise;
}

void meter_bank(struct meter *meter, const union reading *readings, int64_t time_ns)
{
	uint64_t elapsed_ns = (uint64_t)(time_ns - meter->baseline_ns);
	meter->baseline_ns = time_ns;
	array_for_each(struct meter_input, input, &meter->inputs) {
		if (input->kind != INPUT_LEVEL)
			input->banked +=
				take_rise(meter, input, readings[input->index].total, elapsed_ns);
	}
}

void meter_rebase(struct meter *meter, const union reading *readings, int64_t time_ns)
{
	bool is_at_once = time_ns == meter->baseline_ns;
	meter->unseen_ns += time_ns - meter->baseline_ns;
	meter->baseline_ns = time_ns;
	array_for_each(struct meter_input, input, &meter->inputs) {
		if (input->baseline == READING_MISSING && !is_at_once)
			input->banked = NAN;
		input->baseline = readings[input->index].total;
	}
}

static void add_banked(struct meter *meter, int64_t elapsed_ns)
{
	int64_t seen_ns = elapsed_ns - meter->unseen_ns;
	double scale = (double)elapsed_ns / (double)seen_ns;
	if (seen_ns <= 0 || meter->unseen_ns > MAX(seen_ns, MAX_UNSEEN_NS))
		scale = NAN;
	meter->unseen_ns = 0;
	array_for_each(struct meter_input, input, &meter->inputs) {
		double *value = &meter->values[input->index];
		if (input->kind != INPUT_LEVEL &&
		    isnan(*value = (*value + input->banked) * scale) && !meter->problem)
			meter->problem = "the counters were restarted";
		input->banked = 0;
	}
}

void meter_advance(struct meter *meter, const union reading *readings, int64_t time_ns)
{
	int64_t elapsed_ns = meter->time_ns ? time_ns - meter->time_ns : 0;
	uint64_t since_baseline_ns = (uint64_t)(time_ns - meter->baseline_ns);
	bool has_banked = meter->baseline_ns != meter->time_ns;
	meter->time_ns = meter->baseline_ns = time_ns;
	meter->seconds = (double)elapsed_ns / (double)NS_PER_S;
	meter->problem = NULL;

	array_for_each(struct meter_input, input, &meter->inputs) {
		const union reading *reading = &readings[input->index];
		double *value = &meter->values[input->index];
		if (input->kind != INPUT_LEVEL)
			*value = take_rise(meter, input, reading->total, since_baseline_ns);
		else if (isnan(*value = reading->level))
			meter->problem = "the device gave no reading";
	}
	if (has_banked)
		add_banked(meter, elapsed_ns);
}

static double highest_possible(const struct counter *counter)
{
	if (counter->ceiling > 0)
		return counter->ceiling;
	switch (counter->spec.unit) {
	case UNIT_PERCENT:
		return PERCENT_WITH_SKEW;
	case UNIT_CELSIUS:
		return 250;
	case UNIT_HERTZ:
		return 20e9;
	case UNIT_WATT:
		return 20e3;
	default:
		return 0x1p63;
	}
}

static double evaluate(struct meter *meter, const struct counter *counter)
{
	double value = formula_evaluate(&counter->formula, meter->values, meter->seconds);
	if (isnan(value))
		return NAN;
	if (value > highest_possible(counter) ||
	    (value < 0 && (counter->spec.unit != UNIT_CELSIUS || value < -100))) {
		meter->problem = GAP_REASON_IMPOSSIBLE;
		return NAN;
	}
	value += 0.0; /* never -0.0, which marks a gap where NaN cannot */
	return counter->spec.unit == UNIT_PERCENT ? MIN(value, 100) : value;
}

void meter_evaluate(struct meter *meter, const struct array *choices, double *values)
{
	const struct counter_choice *choice = choices->data;
	for (size_t i = 0, count = array_count(choices, struct counter_choice); i < count; i++)
		values[i] = evaluate(meter, choice[i].counter);
}
