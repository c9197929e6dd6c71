/* Hands one call of vkQueueSubmit or vkQueueSubmit2 to the driver, with its batches timed. */
#ifndef PROBES_APP_VULKAN_SUBMIT_H
#define PROBES_APP_VULKAN_SUBMIT_H

#include "probes/app/vulkan/tracker.h"

struct vulkan_submit {
	VkQueue queue;
	uint32_t count;
	const void *infos; /* VkSubmitInfo2 if there is a submit2, and else VkSubmitInfo */
	VkFence fence;
	PFN_vkQueueSubmit2 submit2;
};

VkResult submit_timed(struct vulkan_tracker *tracker, const struct vulkan_submit *submit);

#endif
