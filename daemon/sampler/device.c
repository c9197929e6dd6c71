#include "daemon/sampler/device.h"

#include <stdlib.h>

struct sampled_device *device_create(struct gpu *gpu)
{
	struct sampled_device *device = xcalloc(1, sizeof(*device));
	device->gpu = gpu;
	device->users = 1;
	gate_init(&device->gate, gpu);
	device->sources =
		xcalloc(array_count(&gpu->sources, struct source *), sizeof(struct sampled_source));
	array_for_each(struct source *, source, &gpu->sources)
		sampled_source_init(&device->sources[device->source_count++], *source, device,
				    &device->gate);
	return device;
}

void device_ref(struct sampled_device *device)
{
	device->users++;
}

void device_unref(struct sampled_device *device)
{
	if (--device->users > 0)
		return;
	for (size_t i = 0; i < device->source_count; i++)
		sampled_source_finish(&device->sources[i]);
	free(device->sources);
	gpu_destroy(device->gpu);
	free(device);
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
