/*
 * A command buffer of the layer's that follows the app's and copies out their passes' results,
 * which the app's next submission of the same buffers would overwrite.
 */
#ifndef PROBES_APP_VULKAN_PASSES_READBACK_H
#define PROBES_APP_VULKAN_PASSES_READBACK_H

#include "probes/app/vulkan/passes/commands.h"
#include "probes/app/vulkan/queue_clock.h"

struct vulkan_readback {
	struct vulkan_readback *next;
	VkCommandBuffer commands;
	struct vulkan_results results;
	struct vulkan_copied_block *blocks; /* the app may record over the originals at any time */
	size_t block_count, block_capacity;
};

/* Returns NULL on failure. The command buffer is freed with its pool. */
struct vulkan_readback *readback_create(const struct vulkan_device *device, VkCommandPool pool);
void readback_destroy(struct vulkan_readback *readback, const struct vulkan_device *device);

bool readback_record(struct vulkan_readback *readback, const struct vulkan_device *device,
		     const struct vulkan_commands *const *buffers, size_t count);

/* Once it has run, writes its passes. `first_stamp` was taken at the submission's gpu_begin_ns. */
void readback_write_passes(const struct vulkan_readback *readback,
			   const struct vulkan_device *device,
			   const struct vulkan_queue_clock *clock, uint32_t ticket,
			   const struct frame_record *submission, uint64_t first_stamp);

#endif
