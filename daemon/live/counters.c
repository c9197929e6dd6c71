#include "daemon/live/counters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "protos/optional.h"

#define UNIT_TEXT_MAX 48

struct live_counter *live_counters_get(struct array *counters, const struct counter_choice *choice)
{
	const struct counter_spec *spec = &choice->counter->spec;
	array_for_each(struct live_counter *, known, counters) {
		if (strcmp((*known)->message.name, spec->name) == 0)
			return *known;
	}

	char unit[UNIT_TEXT_MAX];
	unit_format_packed(unit, sizeof(unit), spec->unit);
	struct live_counter *counter = xcalloc(1, sizeof(*counter));
	*counter = (struct live_counter){ GPUTAP__LIVE_COUNTER__INIT, NAN, NAN, NULL, 0 };
	Gputap__LiveCounter *message = &counter->message;
	message->key = xstrdup(counter_key_of_name(spec->name).text);
	message->name = xstrdup(spec->name);
	message->unit = xstrdup(unit);
	if (!(spec->flags & COUNTER_PER_PROCESS))
		message->description = xstrdup(spec->description);
	if (spec->flags & COUNTER_CUMULATIVE)
		SET_OPTIONAL(message, is_cumulative, true);
	if (choice->counter->peak > 0)
		SET_OPTIONAL(message, peak, choice->counter->peak);
	array_add_pointer(counters, counter);
	return counter;
}

void live_counters_finish(struct array *counters)
{
	array_for_each(struct live_counter *, counter, counters) {
		Gputap__LiveCounter *message = &(*counter)->message;
		free(message->key);
		free(message->name);
		free(message->unit);
		free(message->description);
		free(*counter);
	}
	array_finish(counters);
}

/* A count of errors stays true as far as it goes, and the last one may be why the GPU is silent. */
static void set_polled(struct live_counter *counter, double value)
{
	if (!isnan(value) || !counter->message.is_cumulative)
		counter->polled = value;
}

void live_counter_take(struct live_counter *counter, const struct counter_choice *choice,
		       const struct consumer_tick *tick, double value)
{
	if (choice->source->reports_changes) {
		if (!isnan(value) || !tick->is_reading)
			counter->changed = value;
		return;
	}

	set_polled(counter, value);
	counter->gap_reason = tick->gap_reason;
	if (tick->totals_run_on && choice_has_totals(choice))
		return;
	if (counter->covered_ns && !isnan(value) && tick->time_ns > counter->covered_ns) {
		double seconds = (double)(tick->time_ns - counter->covered_ns) / (double)NS_PER_S;
		counter->message.integral += value * seconds;
		counter->message.known_seconds += seconds;
	}
	counter->covered_ns = MAX(counter->covered_ns, tick->time_ns);
}

void live_counter_lose(struct live_counter *counter, const struct counter_choice *choice)
{
	if (choice->source->reports_changes) {
		counter->changed = NAN;
	} else {
		set_polled(counter, NAN);
		counter->covered_ns = 0;
	}
}

Gputap__LiveCounter **live_counters_describe(const struct array *counters, struct pool *pool,
					     size_t *count)
{
	struct array list = { 0 };
	Gputap__LiveCounter *message =
		pool_alloc(pool, array_count(counters, void *), sizeof(*message));
	array_for_each(struct live_counter *, item, counters) {
		const struct live_counter *counter = *item;
		double value = isnan(counter->polled) ? counter->changed : counter->polled;
		*message = counter->message;
		if (isnan(value))
			message->gap = (char *)counter->gap_reason;
		else
			SET_OPTIONAL(message, value, value);
		array_add_pointer(&list, message++);
	}
	return pool_adopt_pointers(pool, &list, count);
}
