#include "daemon/control/describe.h"

#include <string.h>

#include "base/clock.h"
#include "probes/absence.h"
#include "probes/offer.h"
#include "protos/optional.h"

#define UNIT_TEXT_MAX 48

static const enum role essential_roles[] = { ROLE_BUSY, ROLE_FREQUENCY, ROLE_MEMORY,
					     ROLE_TEMPERATURE, ROLE_POWER };

static char *unless_empty(const char *text)
{
	return text[0] ? (char *)text : NULL;
}

Gputap__Recording describe_recording(const struct recording *recording, bool is_finished)
{
	const struct consumer *consumer = recording->consumer;
	Gputap__Recording description = GPUTAP__RECORDING__INIT;
	description.id = recording->id;
	description.kind = (char *)recording_kind_name(recording->kind);
	description.period_ns = recording->settings->period_ns;
	description.elapsed_ns =
		(recording->stop_ns ? recording->stop_ns : clock_now_ns()) - recording->start_ns;
	description.counter_count = recording->counter_count;
	description.frames = recording->frames;
	SET_OPTIONAL(&description, submissions, recording->submissions);
	description.bytes = consumer->bytes;
	description.dropped = recording->cost.dropped;
	description.is_finished = is_finished;
	description.path = unless_empty(consumer->path);
	description.error = unless_empty(recording->failure.text[0] ? recording->failure.text
								    : consumer->error);
	return description;
}

static void describe_counters(struct pool *pool, const struct source *source, struct array *list)
{
	array_for_each(struct counter *, item, &source->counters) {
		const struct counter_spec *spec = &(*item)->spec;
		if (spec->flags & COUNTER_RAW)
			continue;
		Gputap__Counter *counter = pool_alloc(pool, 1, sizeof(*counter));
		gputap__counter__init(counter);
		counter->name = (char *)spec->name;
		counter->description = (char *)spec->description;
		counter->unit = pool_alloc(pool, UNIT_TEXT_MAX, 1);
		unit_format_packed(counter->unit, UNIT_TEXT_MAX, spec->unit);
		counter->source = (char *)source->name;
		counter->is_default = (spec->flags & COUNTER_DEFAULT) != 0;
		counter->is_per_process = (spec->flags & COUNTER_PER_PROCESS) != 0;
		SET_OPTIONAL(counter, groups, spec->groups);
		array_add_pointer(list, counter);
	}
}

/* A source may keep its counters while a switch is off, since they work as soon as that is set. */
static const struct obstacle *find_switch(const struct gpu *gpu, const struct source *source)
{
	array_for_each(const struct obstacle, obstacle, &gpu->obstacles) {
		if (obstacle->switch_path && strcmp(obstacle->source, source->name) == 0)
			return obstacle;
	}
	return NULL;
}

static Gputap__Essential *describe_essential(struct pool *pool, const struct gpu *gpu,
					     enum role role)
{
	Gputap__Essential *essential = pool_alloc(pool, 1, sizeof(*essential));
	gputap__essential__init(essential);
	essential->key = (char *)roles[role].key;

	const struct source *source = offered_role(gpu, role);
	const struct role_absence *absence = absences_find(&gpu->absences, role);
	if (source) {
		const struct obstacle *obstacle = find_switch(gpu, source);
		essential->source = (char *)source->name;
		essential->reason = obstacle ? obstacle->reason : NULL;
		essential->fix = obstacle ? obstacle->fix : NULL;
	} else if (absence) {
		essential->source = (char *)absence->source;
		essential->reason = (char *)absence->reason;
		essential->fix = (char *)absence->fix;
	} else {
		essential->reason = gpu->obstacles.size ? "no source that is on reports it"
							: "the driver does not report it";
	}
	return essential;
}

static Gputap__Gpu *describe_gpu(struct pool *pool, const struct gpu *from, bool with_counters)
{
	Gputap__Gpu *gpu = pool_alloc(pool, 1, sizeof(*gpu));
	gputap__gpu__init(gpu);
	gpu->id = from->id;
	gpu->name = (char *)from->identity.name;
	gpu->driver = (char *)from->identity.driver;
	gpu->bus_id = (char *)from->identity.bus_id;
	gpu->uuid = unless_empty(from->identity.uuid);
	gpu->driver_version = unless_empty(from->identity.driver_version);
	if (from->identity.memory_bytes)
		SET_OPTIONAL(gpu, memory_bytes, from->identity.memory_bytes);

	struct array counters = { 0 }, obstacles = { 0 }, essentials = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(essential_roles); i++)
		array_add_pointer(&essentials, describe_essential(pool, from, essential_roles[i]));
	array_for_each(struct source *, source, &from->sources) {
		if (with_counters)
			describe_counters(pool, *source, &counters);
	}
	array_for_each(const struct obstacle, known, &from->obstacles) {
		if (known->is_quiet && !with_counters)
			continue;
		Gputap__Obstacle *obstacle = pool_alloc(pool, 1, sizeof(*obstacle));
		gputap__obstacle__init(obstacle);
		obstacle->source = (char *)known->source;
		obstacle->reason = known->reason;
		obstacle->fix = known->fix;
		obstacle->switch_path = known->switch_path;
		obstacle->switch_value = (char *)known->switch_value;
		SET_OPTIONAL(obstacle, is_policy, known->is_policy);
		array_add_pointer(&obstacles, obstacle);
	}
	gpu->counters = pool_adopt_pointers(pool, &counters, &gpu->n_counters);
	gpu->obstacles = pool_adopt_pointers(pool, &obstacles, &gpu->n_obstacles);
	gpu->essentials = pool_adopt_pointers(pool, &essentials, &gpu->n_essentials);
	return gpu;
}

Gputap__Inventory *describe_inventory(struct pool *pool, const struct engine *engine,
				      const struct counter_selection *selection)
{
	Gputap__Inventory *inventory = pool_alloc(pool, 1, sizeof(*inventory));
	gputap__inventory__init(inventory);
	inventory->frames_problem = engine->frames ? NULL : (char *)engine->frames_problem.text;
	SET_OPTIONAL(inventory, sees_display, engine->display != NULL);
	SET_OPTIONAL(inventory, is_android, root_is_android());

	struct array gpus = { 0 };
	array_for_each(struct sampled_device *, device, inventory_devices(engine->inventory)) {
		if (!selection || selection_has_gpu(selection, (*device)->gpu->id))
			array_add_pointer(&gpus, describe_gpu(pool, (*device)->gpu, !selection));
	}
	inventory->gpus = pool_adopt_pointers(pool, &gpus, &inventory->n_gpus);
	return inventory;
}
