/* An attached GPU, shared by everything that records it. Only the control thread counts users. */
#ifndef DAEMON_SAMPLER_DEVICE_H
#define DAEMON_SAMPLER_DEVICE_H

#include "daemon/sampler/sampled_source.h"

struct sampled_device {
	struct gpu *gpu;
	struct gate gate;
	struct sampled_source *sources; /* one for each source */
	size_t source_count;
	unsigned users;
};

/* Takes the GPU. The caller is the first user. */
struct sampled_device *device_create(struct gpu *gpu);
void device_ref(struct sampled_device *device);
void device_unref(struct sampled_device *device);

/* Adds the inputs that the power gate needs to what the recordings asked for. */
void device_demand_work_signals(struct sampled_device *device);

#endif
