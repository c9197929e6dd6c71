#include "metrics/reader/values.h"

#include "protos/vocabulary.h"

#define MAX_APPENDED 512

static void put_slowly(struct aggregator *aggregator, const struct values_task *values,
		       const struct counter_reading *reading)
{
	const struct read_plan *plan = &aggregator->plan;
	struct track_cursor *cursor = scope_shortcut(values->scope->shortcuts, reading->id);
	if (!cursor)
		cursor = scope_search(aggregator, values->scope, reading->id);
	int64_t time_ns = values->time_ns;
	double value = reading->value;
	cursor_close_appender(cursor);

	/* Through traced, gputap writes a gap as -0. From any other writer it is 0. */
	if (bits_of_double(value) == bits_of_double(GAP_AS_ZERO)) {
		value = values->is_ours ? NAN : 0;
		aggregator->took_gap_for_zero |= !values->is_ours;
	}
	if (plan->sorts_counters) {
		struct sorted_event *added = sorter_add(aggregator->sorter, EVENT_COUNTER, time_ns);
		added->subject = cursor;
		added->value = value;
		cursor->has_values = true;
	} else if (time_ns < cursor->time_ns) {
		aggregator->has_disorder = true;
	} else {
		cursor_put(aggregator, cursor, time_ns, value);
		if (!cursor->looks_forward && time_ns >= plan->begin_ns && time_ns < plan->end_ns)
			appender_open(&cursor->appender, &cursor->track->series, time_ns,
				      plan->end_ns);
	}
}

/*
 * Nearly every value of a long trace ends here. Returns the first reading that needs more. The bins
 * of many counters do not fit the processor's cache, so all are asked for before any is used.
 */
static const struct counter_reading *append_readings(const struct values_task *values,
						     const struct counter_reading *next,
						     const struct counter_reading *end)
{
	struct array shortcuts = values->scope->shortcuts;
	int64_t time_ns = values->time_ns;
	struct appended appended[MAX_APPENDED];
	size_t count = 0;
	for (size_t most = MIN((size_t)(end - next), MAX_APPENDED); count < most; count++) {
		struct track_cursor *cursor = scope_shortcut(shortcuts, next[count].id);
		if (!cursor ||
		    !appender_add(&cursor->appender, time_ns, next[count].value, &appended[count]))
			break;
	}
	for (size_t i = 0; i < count; i++)
		appender_settle(appended[i], next[i].value);
	return next + count;
}

void values_put(struct aggregator *aggregator, const struct pipeline_task *task)
{
	const struct values_task *values = (const struct values_task *)task;
	scope_refresh(aggregator, values->scope);
	const struct counter_reading *next = values->readings, *end = next + values->count;
	while ((next = append_readings(values, next, end)) < end && !aggregator->has_disorder &&
	       store_has_memory(aggregator->run))
		put_slowly(aggregator, values, next++);
}
