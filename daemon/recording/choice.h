/* A counter that a recording has chosen. */
#ifndef DAEMON_RECORDING_CHOICE_H
#define DAEMON_RECORDING_CHOICE_H

#include "probes/source.h"

#define MIN_PERIOD_NS INT64_C(100000)
#define MAX_PERIOD_NS INT64_C(3600000000000)

struct counter_choice {
	const struct source *source;
	const struct counter *counter;
	uint32_t id; /* in traces; 0 unless the counter is about a whole GPU */
};

/* Whether the counter is about an interval, rather than a moment. */
static inline bool choice_has_totals(const struct counter_choice *choice)
{
	array_for_each(const unsigned, input, &choice->counter->formula.inputs) {
		if (source_input(choice->source, *input)->kind != INPUT_LEVEL)
			return true;
	}
	return false;
}

/* Whether it is an amount over wall time, rather than a ratio of amounts. */
static inline bool choice_is_rate(const struct counter_choice *choice)
{
	return choice_has_totals(choice) && formula_uses_time(&choice->counter->formula);
}

/* Whether it is sampled at every tick for a whole GPU, which is all that Perfetto can ask for. */
static inline bool choice_is_gpu_series(const struct counter_choice *choice)
{
	return choice->id && !choice->source->reports_changes;
}

#endif
