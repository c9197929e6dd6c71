#include "metrics/reader/values.h"

#include "protos/vocabulary.h"

static void put_slowly(struct reader *reader, const struct values *values,
		       const struct counter_reading *reading)
{
	const struct plan *plan = &reader->plan;
	struct cursor *cursor = scope_shortcut(values->scope->shortcuts, reading->id);
	if (!cursor)
		cursor = scope_search(reader, values->scope, values->gpu_id, reading->id);
	int64_t time_ns = values->time_ns;
	double value = reading->value;
	if (streak_extend(&cursor->streak, time_ns, value))
		return;
	cursor_end_streak(cursor);

	/* Through traced, gputap writes a gap as -0. From any other writer it is 0. */
	if (bits_of_double(value) == bits_of_double(GAP_AS_ZERO)) {
		value = values->is_ours ? NAN : 0;
		reader->took_gap_for_zero |= !values->is_ours;
	}
	if (plan->sorts_counters) {
		sorter_add(&reader->sorter, (struct event){ .time_ns = time_ns,
							    .kind = EVENT_COUNTER,
							    .subject = cursor,
							    .value = value });
		cursor->has_values = true;
	} else if (time_ns < cursor->time_ns) {
		reader->has_disorder = true;
	} else {
		cursor_put(reader, cursor, time_ns, value);
		if (!cursor->looks_forward && time_ns >= plan->begin_ns && time_ns < plan->end_ns)
			streak_open(&cursor->streak, &cursor->track->series, time_ns, plan->end_ns);
	}
}

/* Nearly every value of a long trace ends here. Returns the first reading that needs more. */
static const struct counter_reading *extend_streaks(const struct values *values,
						    const struct counter_reading *next,
						    const struct counter_reading *end)
{
	struct array shortcuts = values->scope->shortcuts;
	int64_t time_ns = values->time_ns;
	for (; next < end; next++) {
		struct cursor *cursor = scope_shortcut(shortcuts, next->id);
		if (!cursor || !streak_extend(&cursor->streak, time_ns, next->value))
			break;
	}
	return next;
}

void values_put(struct reader *reader, const struct task *task)
{
	const struct values *values = (const struct values *)task;
	const struct counter_reading *next = values->readings, *end = next + values->count;
	while ((next = extend_streaks(values, next, end)) < end && !reader->has_disorder &&
	       reader_has_memory(reader))
		put_slowly(reader, values, next++);
}
