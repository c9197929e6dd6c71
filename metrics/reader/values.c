#include "metrics/reader/values.h"

#include <stdlib.h>

#include "protos/vocabulary.h"

#define SHORTCUT_IDS 4096

struct value_buffer {
	struct track_cursor *cursor;
	size_t count;
	struct timed_value values[SERIES_MAX_APPENDED];
};

static void put_slowly(struct aggregator *aggregator, struct track_cursor *cursor,
		       struct timed_value next)
{
	/* Through traced, gputap writes a gap as -0. From any other writer it is 0. */
	if (bits_of_double(next.value) == bits_of_double(GAP_AS_ZERO)) {
		next.value = aggregator->is_ours ? NAN : 0;
		aggregator->took_gap_for_zero |= !aggregator->is_ours;
	}
	if (aggregator->plan.sorts_counters) {
		struct sorted_event *added =
			sorter_add(aggregator->sorter, EVENT_COUNTER, next.time_ns);
		added->subject = cursor;
		added->value = next.value;
		cursor->has_values = true;
	} else if (next.time_ns < cursor->time_ns) {
		aggregator->has_disorder = true;
	} else {
		cursor_put(aggregator, cursor, next.time_ns, next.value);
	}
}

static void empty_buffer(struct aggregator *aggregator, struct value_buffer *buffer)
{
	const struct read_plan *plan = &aggregator->plan;
	struct track_cursor *cursor = buffer->cursor;
	const struct timed_value *next = buffer->values, *end = next + buffer->count;
	while (next < end && !aggregator->has_disorder && store_has_memory(aggregator->run)) {
		if (!cursor->looks_forward && cursor->time_ns >= plan->begin_ns)
			next += series_append(&cursor->track->series, &cursor->time_ns,
					      plan->end_ns, next, (size_t)(end - next));
		if (next < end)
			put_slowly(aggregator, cursor, *next++);
	}
	buffer->count = 0;
}

static struct value_buffer *find_buffer(struct aggregator *aggregator, struct counter_scope *scope,
					uint32_t id)
{
	struct track_cursor *cursor = scope_search(aggregator, scope, id);
	if (!cursor->buffer) {
		aggregator->run->memory_left -= (int64_t)sizeof(struct value_buffer);
		cursor->buffer = xcalloc(1, sizeof(struct value_buffer));
		cursor->buffer->cursor = cursor;
		array_add_pointer(&aggregator->buffers, cursor->buffer);
	}
	if (id >= SHORTCUT_IDS)
		return cursor->buffer;

	struct array *shortcuts = &scope->shortcuts;
	size_t size = (id + 1) * sizeof(void *), capacity = shortcuts->capacity;
	if (shortcuts->size == 0)
		array_add_pointer(&aggregator->scopes, scope);
	if (size > shortcuts->size)
		array_add(shortcuts, size - shortcuts->size);
	aggregator->run->memory_left -= (int64_t)(shortcuts->capacity - capacity);
	return ((struct value_buffer **)shortcuts->data)[id] = cursor->buffer;
}

void values_put(struct aggregator *aggregator, const struct pipeline_task *task)
{
	const struct values_task *values = (const struct values_task *)task;
	struct counter_scope *scope = values->scope;
	struct value_buffer **shortcuts = scope->shortcuts.data;
	size_t shortcut_count = array_count(&scope->shortcuts, void *);
	int64_t time_ns = values->time_ns;
	aggregator->is_ours = values->is_ours;

	const struct counter_reading *next = values->readings, *end = next + values->count;
	for (; next < end; next++) {
		struct value_buffer *buffer =
			next->id < shortcut_count ? shortcuts[next->id] : NULL;
		if (unlikely(!buffer)) {
			if (!store_has_memory(aggregator->run))
				return;
			buffer = find_buffer(aggregator, scope, next->id);
			shortcuts = scope->shortcuts.data;
			shortcut_count = array_count(&scope->shortcuts, void *);
		}
		size_t place = buffer->count++;
		buffer->values[place] = (struct timed_value){ time_ns, next->value };
		if (unlikely(place == SERIES_MAX_APPENDED - 1))
			empty_buffer(aggregator, buffer);
	}
}

void values_flush(struct aggregator *aggregator)
{
	array_for_each(struct value_buffer *, buffer, &aggregator->buffers) {
		empty_buffer(aggregator, *buffer);
		(*buffer)->cursor->buffer = NULL;
		free(*buffer);
		aggregator->run->memory_left += (int64_t)sizeof(struct value_buffer);
	}
	array_for_each(struct counter_scope *, scope, &aggregator->scopes)
		(*scope)->shortcuts.size = 0;
	array_finish(&aggregator->buffers);
	array_finish(&aggregator->scopes);
}
