/* All that the layer keeps for one device, and the lock over its queues and frames. */
#ifndef PROBES_APP_VULKAN_TRACKER_H
#define PROBES_APP_VULKAN_TRACKER_H

#include "probes/app/vulkan/passes/objects.h"
#include "probes/app/vulkan/queue.h"
#include "probes/app/vulkan/registry.h"

struct vulkan_tracker {
	struct vulkan_device device;
	struct vulkan_registration *registration;
	struct vulkan_objects *objects; /* NULL unless passes are timed */
	struct vulkan_tracker *next_live;

	/* As of the last submit or present. While it is false, hooks take no lock. */
	atomic_bool is_recorded;

	/* Never held across a call that was the app's, since that may block. */
	pthread_mutex_t mutex;
	bool is_lost;
	struct vulkan_frames frames;
	size_t queue_count;
	struct vulkan_queue queues[];
};

/* Returns NULL without memory. The caller then fills in `device`, and starts the tracker. */
struct vulkan_tracker *tracker_create(const VkDeviceCreateInfo *info);
void tracker_start(struct vulkan_tracker *tracker, const VkDeviceCreateInfo *info);

/* Also for one that was never started. It comes before the device's own destruction. */
void tracker_destroy(struct vulkan_tracker *tracker);

/* Takes the handle of the device, or of one of its queues or command buffers. */
static inline struct vulkan_tracker *tracker_of(const void *handle)
{
	return registry_find(handle);
}

/* Returns channel_ticket's answer, and leaves errno alone. */
uint32_t tracker_ticket(int64_t now_ns);

/* If the ticket is not 0, this returns with the lock held and finished work written. */
uint32_t tracker_lock_if_recorded(struct vulkan_tracker *tracker, int64_t now_ns);

void tracker_lock(struct vulkan_tracker *tracker);
void tracker_unlock(struct vulkan_tracker *tracker);

/* These need the lock. The second takes the result of any call that can report a lost device. */
void tracker_collect(struct vulkan_tracker *tracker);
void tracker_check_result(struct vulkan_tracker *tracker, VkResult result);

#endif
