/* The Vulkan objects that the layer makes for itself. */
#ifndef PROBES_APP_VULKAN_RESOURCES_H
#define PROBES_APP_VULKAN_RESOURCES_H

#include "probes/app/vulkan/device.h"

/* Where the GPU puts query results for the host to read. All zeros is no buffer. */
struct vulkan_results {
	VkBuffer buffer;
	VkDeviceMemory memory;
	const uint64_t *values;
	size_t count;
};

/* Makes room for `count` values, losing the old ones if it must grow. */
bool results_reserve(struct vulkan_results *results, const struct vulkan_device *device,
		     size_t count);
void results_finish(struct vulkan_results *results, const struct vulkan_device *device);

/* Records a copy of queries, each of `width` values. The GPU waits for them, so they must come. */
void results_copy_queries(const struct vulkan_results *results, const struct vulkan_device *device,
			  VkCommandBuffer commands, size_t at, VkQueryPool pool, uint32_t first,
			  uint32_t count, size_t width);

/* These return a null handle on failure. Without statistics, a pool is one of timestamps. */
VkQueryPool create_query_pool(const struct vulkan_device *device, uint32_t count,
			      VkQueryPipelineStatisticFlags statistics);
VkCommandBuffer allocate_command_buffer(const struct vulkan_device *device, VkCommandPool pool);

bool begin_command_buffer(const struct vulkan_device *device, VkCommandBuffer commands);

/* Makes later commands wait for all earlier ones. */
void record_full_barrier(const struct vulkan_device *device, VkCommandBuffer commands);

/* Orders copies among themselves, and shows their results to the host. */
void record_copy_barrier(const struct vulkan_device *device, VkCommandBuffer commands);

#endif
