#include "metrics/reader/scope.h"

#include "base/unit.h"
#include "metrics/reader/keys.h"
#include "protos/trace.pb-c.h"

#define FORWARD_LOOKING 2

#define ANY_ORIGIN UINT64_MAX
#define ANY_GPU INT32_MIN
#define MAX_KEYS 4

static struct map_key binding_key(uint64_t origin, int32_t gpu_id, uint32_t id)
{
	return MAP_KEY(origin, (uint64_t)(uint32_t)gpu_id << 32 | id);
}

/* The keys under which an id is bound and looked for, the narrowest first. Returns how many. */
static size_t binding_keys(const struct counter_scope *scope, uint32_t id,
			   struct map_key keys[MAX_KEYS])
{
	keys[0] = binding_key(scope->origin, ANY_GPU, id);
	if (scope->origin >= SCOPE_FIRST_INTERNED)
		return 1;
	/* Values often leave out their GPU, so a gpu_id of 0 says less than the sequence does. */
	keys[scope->gpu_id == 0 ? 1 : 2] = keys[0];
	keys[scope->gpu_id == 0 ? 2 : 1] = binding_key(ANY_ORIGIN, scope->gpu_id, id);
	keys[0] = binding_key(scope->origin, scope->gpu_id, id);
	keys[3] = binding_key(ANY_ORIGIN, ANY_GPU, id);
	return MAX_KEYS;
}

static uint64_t unnamed_owner(const struct counter_scope *scope, uint32_t id)
{
	return ((scope->origin >= SCOPE_FIRST_INTERNED ? scope->origin : 0) + 1) << 32 | id;
}

static struct track_cursor *find_unnamed(const struct aggregator *aggregator,
					 const struct counter_scope *scope, uint32_t id)
{
	uint64_t owner = unnamed_owner(scope, id);
	struct track_cursor *cursor =
		map_find(&aggregator->cursors, cursor_key(TRACK_COUNTER, scope->gpu_id, owner, ""));
	if (!cursor)
		cursor = map_find(&aggregator->cursors, cursor_key(TRACK_COUNTER, 0, owner, ""));
	return cursor && cursor->is_unnamed ? cursor : NULL;
}

/* A ring buffer can lose a descriptor and keep its repeat, which follows some values. */
static void take_earlier_values(struct track_cursor *cursor, struct track_cursor *unnamed)
{
	struct track_cursor empty = *cursor;
	*cursor = *unnamed;
	cursor->is_unnamed = false;
	cursor->track->name = empty.track->name;
	cursor->track->gpu_id = empty.track->gpu_id;
	*unnamed = empty;
	unnamed->named = cursor;
}

static void bind_spec(struct aggregator *aggregator, const struct counter_scope *scope,
		      const Perfetto__GpuCounterDescriptor__Spec *spec)
{
	const char *name = store_string(aggregator->run, spec->name);
	struct track_cursor *unnamed = find_unnamed(aggregator, scope, spec->counter_id);
	struct track_cursor *cursor = cursor_get(aggregator, TRACK_COUNTER, scope->gpu_id, 0, name);

	bool looks_forward = spec->value_direction == FORWARD_LOOKING;
	if (unnamed && !cursor->has_values) {
		take_earlier_values(cursor, unnamed);
		/* They were taken to look back. A sorting pass waits for the descriptor. */
		aggregator->has_disorder |= looks_forward && !aggregator->plan.sorts_counters;
	}

	char unit[64];
	unit_format(unit, sizeof(unit), spec->numerator_units, spec->n_numerator_units,
		    spec->denominator_units, spec->n_denominator_units);
	cursor->track->unit = store_string(aggregator->run, unit);
	cursor->track->key =
		spec->gputap_key ? store_string(aggregator->run, spec->gputap_key) : NULL;
	cursor->track->description = store_string(aggregator->run, spec->description);
	cursor->track->peak =
		spec->peak_value_case ==
				PERFETTO__GPU_COUNTER_DESCRIPTOR__SPEC__PEAK_VALUE_INT_PEAK_VALUE
			? (double)spec->int_peak_value
			: spec->double_peak_value;
	/* Over time, only a chart looks at a counter that has no role. */
	if (!cursor->has_values && !aggregator->plan.request->detail)
		cursor->track->series.timeline.capacity =
			keys_may_have_role(cursor->track) ? SERIES_BUCKETS : SERIES_UNDRAWN_BUCKETS;
	cursor->is_rate = spec->gputap_is_rate;
	if (looks_forward != cursor->looks_forward)
		cursor->time_ns = NO_TIME;
	cursor->looks_forward = looks_forward;

	struct map_key keys[MAX_KEYS];
	for (size_t i = binding_keys(scope, spec->counter_id, keys); i-- > 0;) {
		struct track_cursor **binding = store_enter(aggregator->run, &aggregator->bindings,
							    keys[i], sizeof(struct track_cursor *));
		*binding = cursor;
	}
}

bool scope_read_descriptor(struct aggregator *aggregator, const struct counter_scope *scope,
			   struct bytes bytes)
{
	Perfetto__GpuCounterDescriptor *descriptor =
		store_unpack(aggregator->run, &perfetto__gpu_counter_descriptor__descriptor, bytes);
	if (!descriptor)
		return false;
	for (size_t i = 0; i < descriptor->n_specs && store_has_memory(aggregator->run); i++) {
		if (descriptor->specs[i]->has_counter_id && descriptor->specs[i]->name)
			bind_spec(aggregator, scope, descriptor->specs[i]);
	}
	store_free_message(descriptor);
	return true;
}

struct track_cursor *scope_search(struct aggregator *aggregator, const struct counter_scope *scope,
				  uint32_t id)
{
	struct map_key keys[MAX_KEYS];
	for (size_t i = 0, count = binding_keys(scope, id, keys); i < count; i++) {
		struct track_cursor **binding = map_find(&aggregator->bindings, keys[i]);
		if (binding)
			return *binding;
	}
	struct track_cursor *cursor =
		cursor_get(aggregator, TRACK_COUNTER, scope->gpu_id, unnamed_owner(scope, id), "");
	cursor->is_unnamed = true;
	cursor->unnamed_id = id;
	return cursor;
}
