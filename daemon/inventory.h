/*
 * The GPUs that are present. They are attached only while somebody holds the inventory, each on a
 * thread of its own, and looked for again every few seconds. Ids last as long as the daemon.
 */
#ifndef DAEMON_INVENTORY_H
#define DAEMON_INVENTORY_H

#include "daemon/loop.h"
#include "daemon/sampler/device.h"

struct inventory;

/*
 * A device that is not added is valid during the call, but no longer listed. With `is_renewal` the
 * GPU stays, and one device for it gives way to another.
 */
typedef void (*device_handler)(void *data, struct sampled_device *device, bool is_added,
			       bool is_renewal);

struct inventory_hold {
	/* Optional. Called once, from the loop, when every GPU is attached or given up on. */
	void (*ready)(void *data);
	void *data;
};

struct inventory *inventory_create(struct loop *loop, device_handler handler, void *data);
void inventory_destroy(struct inventory *inventory);

/* The hold is the caller's memory. Releasing one that is not held does nothing. */
void inventory_hold(struct inventory *inventory, struct inventory_hold *hold);
void inventory_release(struct inventory *inventory, struct inventory_hold *hold);

/* An array of struct sampled_device *, by GPU id. */
const struct array *inventory_devices(const struct inventory *inventory);

/* The sources that are not a GPU's. NULL until the first hold is ready. */
struct sampled_device *inventory_system(const struct inventory *inventory);

/* A counter's id in traces: unique across GPUs, and the same whenever the GPU returns. */
uint32_t inventory_counter_id(struct inventory *inventory, uint32_t gpu_id, const char *name);

#endif
