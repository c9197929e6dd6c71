#include "probes/app/vulkan/hooks/hooks.h"

#include "probes/app/vulkan/submit.h"

static void note_queue(struct vulkan_tracker *tracker, const VkDeviceQueueInfo2 *info,
		       VkQueue handle)
{
	tracker_lock(tracker);
	for (size_t i = 0; i < tracker->queue_count; i++) {
		struct vulkan_queue *queue = &tracker->queues[i];
		if (queue->family_index == info->queueFamilyIndex &&
		    queue->index == info->queueIndex && queue->flags == info->flags)
			queue->handle = handle;
	}
	tracker_unlock(tracker);
}

static void HOOK(GetDeviceQueue)(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue)
{
	struct vulkan_tracker *tracker = tracker_of(device);
	tracker->device.next.GetDeviceQueue(device, family, index, queue);
	note_queue(tracker,
		   &(VkDeviceQueueInfo2){ .queueFamilyIndex = family, .queueIndex = index },
		   *queue);
}

static void HOOK(GetDeviceQueue2)(VkDevice device, const VkDeviceQueueInfo2 *info, VkQueue *queue)
{
	struct vulkan_tracker *tracker = tracker_of(device);
	tracker->device.next.GetDeviceQueue2(device, info, queue);
	note_queue(tracker, info, *queue);
}

static VkResult HOOK(QueueSubmit)(VkQueue queue, uint32_t count, const VkSubmitInfo *infos,
				  VkFence fence)
{
	return submit_timed(tracker_of(queue),
			    &(struct vulkan_submit){ queue, count, infos, fence, NULL });
}

#define DEFINE_SUBMIT2(name) \
	static VkResult HOOK(name)(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos, \
				   VkFence fence) \
	{ \
		struct vulkan_tracker *tracker = tracker_of(queue); \
		return submit_timed(tracker, \
				    &(struct vulkan_submit){ queue, count, infos, fence, \
							     tracker->device.next.name }); \
	}

DEFINE_SUBMIT2(QueueSubmit2)
DEFINE_SUBMIT2(QueueSubmit2KHR)

const struct vulkan_hook vulkan_queue_hooks[] = { VULKAN_QUEUE_HOOKS(HOOK_ENTRY){ 0 } };
