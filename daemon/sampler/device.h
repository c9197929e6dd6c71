/*
 * An attached GPU, or the rest of the system, shared by everything that records it. Only the
 * control thread counts users.
 */
#ifndef DAEMON_SAMPLER_DEVICE_H
#define DAEMON_SAMPLER_DEVICE_H

#include "daemon/sampler/sampled_source.h"

struct sampled_device {
	struct gpu *gpu; /* NULL for the system, which has the next two instead */
	struct array system_sources;
	struct process_interest interest;

	struct gate gate;
	struct sampled_source *sources; /* one for each source */
	size_t source_count;
	unsigned users;
};

/* Takes the GPU. The caller is the first user. */
struct sampled_device *device_create(struct gpu *gpu);
/* Takes an array of struct source *. */
struct sampled_device *device_create_system(struct array *sources);
void device_ref(struct sampled_device *device);
void device_unref(struct sampled_device *device); /* accepts NULL */

/* Takes two arrays of int32_t. What does not fit is left out. */
void device_set_interest(struct sampled_device *system, const struct array *apps,
			 const struct array *ancestors);

/* Adds the inputs that the power gate needs to what the recordings asked for. */
void device_demand_work_signals(struct sampled_device *device);

#endif
