/* What is fixed about a device once it is made. Any thread may read it. */
#ifndef PROBES_APP_VULKAN_DEVICE_H
#define PROBES_APP_VULKAN_DEVICE_H

#include <stdbool.h>

#include "probes/app/transport/protocol.h"
#include "probes/app/vulkan/functions.h"

#define VULKAN_MAX_FAMILIES 32

struct vulkan_family {
	enum no_gpu no_gpu; /* why its work is not timed */
	uint32_t stamp_bits;
	bool runs_shaders; /* the others cannot reset queries, so the host does it for them */
};

struct vulkan_device {
	VkDevice handle;
	struct vulkan_device_functions next;
	enum frame_origin origin;
	char renderer[FRAME_TEXT_SIZE];
	char driver[FRAME_TEXT_SIZE];

	VkPhysicalDeviceMemoryProperties memory;
	struct vulkan_family families[VULKAN_MAX_FAMILIES];
	double tick_ns;
	bool is_lavapipe;
	bool is_old_lavapipe; /* see hooks/lavapipe.c */
	bool can_calibrate;

	bool times_passes;
	bool has_statistics;
	bool app_may_use_statistics;
	bool has_inherited_queries;
};

static inline struct vulkan_family vulkan_device_family(const struct vulkan_device *device,
							uint32_t family)
{
	return family < VULKAN_MAX_FAMILIES ? device->families[family]
					    : (struct vulkan_family){ .no_gpu = NO_GPU_QUEUE };
}

#endif
