/* What the layer knows of the app's command pools, command buffers and render passes. */
#ifndef PROBES_APP_VULKAN_PASSES_OBJECTS_H
#define PROBES_APP_VULKAN_PASSES_OBJECTS_H

#include "probes/app/vulkan/passes/commands.h"
#include "probes/app/vulkan/passes/handle_map.h"

struct vulkan_pass_shape {
	uint32_t colors;
	bool has_depth;
	bool has_subpasses;
	bool has_views;
};

struct vulkan_render_pass {
	struct vulkan_map_entry entry;
	struct vulkan_pass_shape shape;
};

/* Any thread may use it. An object that it had no memory for is simply not measured. */
struct vulkan_objects {
	struct vulkan_block_store blocks;
	atomic_bool app_uses_statistics;
	struct vulkan_map pools, buffers, render_passes;
};

/* Returns NULL without memory. */
struct vulkan_objects *objects_create(const struct vulkan_device *device);
void objects_destroy(struct vulkan_objects *objects);

void objects_add_pool(struct vulkan_objects *objects, VkCommandPool handle,
		      const VkCommandPoolCreateInfo *info);
void objects_remove_pool(struct vulkan_objects *objects, VkCommandPool handle);

void objects_add_buffer(struct vulkan_objects *objects, VkCommandBuffer handle,
			const VkCommandBufferAllocateInfo *info);
void objects_remove_buffer(struct vulkan_objects *objects, VkCommandBuffer handle);

/* Returns NULL for a buffer that is not measured, and for NULL objects. */
struct vulkan_commands *objects_find_commands(struct vulkan_objects *objects,
					      VkCommandBuffer handle);

#endif
