#include "daemon/sampler/device.h"

#include <stdlib.h>

static void add_sources(struct sampled_device *device, const struct array *sources)
{
	device->sources = xcalloc(array_count(sources, struct source *), sizeof(*device->sources));
	array_for_each(struct source *, source, sources)
		sampled_source_init(&device->sources[device->source_count++], *source, device,
				    &device->gate);
}

struct sampled_device *device_create(struct gpu *gpu)
{
	struct sampled_device *device = xcalloc(1, sizeof(*device));
	device->gpu = gpu;
	device->users = 1;
	gate_init(&device->gate, gpu);
	add_sources(device, &gpu->sources);
	return device;
}

struct sampled_device *device_create_system(struct array *sources)
{
	struct sampled_device *device = xcalloc(1, sizeof(*device));
	device->system_sources = *sources;
	device->users = 1;
	array_for_each(struct source *, source, sources) {
		(*source)->siblings = &device->system_sources;
		(*source)->interest = &device->interest;
	}
	add_sources(device, sources);
	return device;
}

void device_ref(struct sampled_device *device)
{
	device->users++;
}

void device_unref(struct sampled_device *device)
{
	if (!device || --device->users > 0)
		return;
	for (size_t i = 0; i < device->source_count; i++)
		sampled_source_finish(&device->sources[i]);
	free(device->sources);
	sources_finish(&device->system_sources);
	gpu_destroy(device->gpu);
	free(device);
}

static _Atomic int32_t *find_place(_Atomic int32_t *places, size_t count, int32_t pid)
{
	for (size_t i = 0; i < count; i++) {
		if (atomic_load(&places[i]) == pid)
			return &places[i];
	}
	return NULL;
}

/* A pid never moves, so a sampler thread that reads the places meanwhile cannot miss it. */
static void set_places(_Atomic int32_t *places, size_t count, const struct array *pids)
{
	for (size_t i = 0; i < count; i++) {
		bool stays = false;
		array_for_each(const int32_t, pid, pids)
			stays |= *pid == atomic_load(&places[i]);
		if (!stays)
			atomic_store(&places[i], 0);
	}
	array_for_each(const int32_t, pid, pids) {
		_Atomic int32_t *empty = find_place(places, count, 0);
		if (empty && !find_place(places, count, *pid))
			atomic_store(empty, *pid);
	}
}

void device_set_interest(struct sampled_device *system, const struct array *apps,
			 const struct array *ancestors)
{
	struct process_interest *interest = &system->interest;
	set_places(interest->apps, ARRAY_LEN(interest->apps), apps);
	set_places(interest->ancestors, ARRAY_LEN(interest->ancestors), ancestors);
}

void device_demand_work_signals(struct sampled_device *device)
{
	struct source_demand gated = { 0 };
	for (size_t i = 0; i < device->source_count; i++) {
		const struct sampled_source *sampled = &device->sources[i];
		if (sampled->demand.period_ns && sampled->source->power != SOURCE_HARMLESS)
			demand_add_period(&gated, sampled->demand.period_ns);
	}
	if (!gated.period_ns || !device->gate.can_pause)
		return;

	/* The gated sources' own period where that will do, since it shares their thread. */
	int64_t pause_after_ns = device->gpu->power.pause_after_ns;
	int64_t period_ns = MIN(MAX(gated.period_ns, pause_after_ns / 16), pause_after_ns / 2);
	for (size_t i = 0; i < device->source_count; i++) {
		struct sampled_source *sampled = &device->sources[i];
		for (unsigned j = 0; j < array_count(&sampled->source->inputs, struct source_input);
		     j++) {
			if (source_input(sampled->source, j)->signals_work) {
				sampled->demand.inputs[j] = true;
				demand_add_period(&sampled->demand, period_ns);
			}
		}
	}
}
