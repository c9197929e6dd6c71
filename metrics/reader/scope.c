#include "metrics/reader/scope.h"

#include <stdlib.h>

#include "base/unit.h"
#include "protos/trace.pb-c.h"

#define FORWARD_LOOKING 2
#define SHORTCUT_IDS 4096

void scope_finish(struct scope *scope)
{
	map_finish(&scope->high_ids, free);
	array_finish(&scope->shortcuts);
}

/* The result lasts until the next call. */
static struct cursor **get_binding(struct reader *reader, struct scope *scope, uint32_t id)
{
	if (id >= SHORTCUT_IDS)
		return reader_enter(reader, &scope->high_ids, MAP_KEY(id, 0),
				    sizeof(struct cursor *));
	size_t size = (id + 1) * sizeof(struct cursor *);
	if (size > scope->shortcuts.size) {
		reader->run->memory_left -= (int64_t)(size - scope->shortcuts.size);
		array_add(&scope->shortcuts, size - scope->shortcuts.size);
	}
	return (struct cursor **)scope->shortcuts.data + id;
}

/* A ring buffer can lose a descriptor and keep its repeat, which follows some values. */
static void adopt(struct cursor *cursor, struct cursor *unnamed)
{
	struct cursor empty = *cursor;
	*cursor = *unnamed;
	cursor->is_unnamed = false;
	cursor->track->name = empty.track->name;
	cursor->track->gpu_id = empty.track->gpu_id;
	*unnamed = empty;
	unnamed->heir = cursor;
}

static void bind_spec(struct reader *reader, struct scope *scope, int32_t gpu_id,
		      const Perfetto__GpuCounterDescriptor__Spec *spec)
{
	const char *name = reader_string(reader, spec->name);
	struct cursor **binding = get_binding(reader, scope, spec->counter_id);
	struct cursor *cursor = cursor_get(reader, TRACK_COUNTER, gpu_id, 0, name);

	bool looks_forward = spec->value_direction == FORWARD_LOOKING;
	if (*binding && (*binding)->is_unnamed && !cursor->has_values) {
		adopt(cursor, *binding);
		/* They were taken to look back. A sorting pass waits for the descriptor. */
		reader->has_disorder |= looks_forward && !reader->plan.sorts_counters;
	}

	char unit[64];
	unit_format(unit, sizeof(unit), spec->numerator_units, spec->n_numerator_units,
		    spec->denominator_units, spec->n_denominator_units);
	cursor->track->unit = reader_string(reader, unit);
	cursor->track->key = spec->gputap_key ? reader_string(reader, spec->gputap_key) : NULL;
	cursor->track->description = reader_string(reader, spec->description);
	if (looks_forward != cursor->looks_forward) {
		cursor_end_streak(cursor);
		cursor->time_ns = NO_TIME;
	}
	cursor->looks_forward = looks_forward;
	*binding = cursor;
}

bool scope_read_descriptor(struct reader *reader, struct scope *scope, int32_t gpu_id,
			   struct bytes bytes)
{
	Perfetto__GpuCounterDescriptor *descriptor =
		reader_unpack(reader, &perfetto__gpu_counter_descriptor__descriptor, bytes);
	if (!descriptor)
		return false;
	for (size_t i = 0; i < descriptor->n_specs && reader_is_ok(reader); i++) {
		if (descriptor->specs[i]->has_counter_id && descriptor->specs[i]->name)
			bind_spec(reader, scope, gpu_id, descriptor->specs[i]);
	}
	reader_free_message(descriptor);
	return true;
}

struct cursor *scope_search(struct reader *reader, struct scope *scope, int32_t gpu_id, uint32_t id)
{
	struct cursor **binding = get_binding(reader, scope, id);
	if (!*binding) {
		uint64_t owner = (uint64_t)(scope->serial + 1) << 32 | id;
		*binding = cursor_get(reader, TRACK_COUNTER, gpu_id, owner, "");
		(*binding)->is_unnamed = true;
		(*binding)->unnamed_id = id;
	}
	return *binding;
}
