#include "probes/app/vulkan/passes/objects.h"

#include <stdlib.h>

struct command_pool {
	struct vulkan_map_entry entry;
	struct command_buffer *buffers;
};

struct command_buffer {
	struct vulkan_map_entry entry;
	struct command_buffer *next, **link; /* in its pool */
	struct vulkan_commands commands;
};

struct vulkan_objects *objects_create(const struct vulkan_device *device)
{
	struct vulkan_objects *objects = calloc(1, sizeof(*objects));
	if (objects) {
		block_store_init(&objects->blocks, device);
		pthread_mutex_init(&objects->pools.mutex, NULL);
		pthread_mutex_init(&objects->buffers.mutex, NULL);
		pthread_mutex_init(&objects->render_passes.mutex, NULL);
	}
	return objects;
}

static void destroy_buffer(void *entry)
{
	struct command_buffer *buffer = entry;
	commands_reset(&buffer->commands, false);
	free(buffer->commands.uses);
	free(buffer);
}

void objects_destroy(struct vulkan_objects *objects)
{
	if (!objects)
		return;
	handle_map_finish(&objects->buffers, destroy_buffer);
	handle_map_finish(&objects->pools, free);
	handle_map_finish(&objects->render_passes, free);
	block_store_finish(&objects->blocks);
	free(objects);
}

void objects_add_pool(struct vulkan_objects *objects, VkCommandPool handle,
		      const VkCommandPoolCreateInfo *info)
{
	struct vulkan_family family =
		vulkan_device_family(objects->blocks.device, info->queueFamilyIndex);
	if (family.no_gpu || !family.runs_shaders ||
	    (info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT))
		return;
	struct command_pool *pool = calloc(1, sizeof(*pool));
	if (pool)
		handle_map_add(&objects->pools, &pool->entry, (uint64_t)handle);
}

void objects_remove_pool(struct vulkan_objects *objects, VkCommandPool handle)
{
	struct command_pool *pool = handle_map_remove(&objects->pools, (uint64_t)handle);
	if (!pool)
		return;
	for (struct command_buffer *buffer = pool->buffers, *next; buffer; buffer = next) {
		next = buffer->next;
		objects_remove_buffer(objects, buffer->commands.handle);
	}
	free(pool);
}

/* A pool's list needs no lock, since the app may use a pool on only one thread at a time. */
void objects_add_buffer(struct vulkan_objects *objects, VkCommandBuffer handle,
			const VkCommandBufferAllocateInfo *info)
{
	struct command_pool *pool = handle_map_find(&objects->pools, (uint64_t)info->commandPool);
	struct command_buffer *buffer = pool ? calloc(1, sizeof(*buffer)) : NULL;
	if (!buffer)
		return;
	buffer->commands.handle = handle;
	buffer->commands.is_secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
	buffer->commands.store = &objects->blocks;
	buffer->link = &pool->buffers;
	buffer->next = pool->buffers;
	if (buffer->next)
		buffer->next->link = &buffer->next;
	pool->buffers = buffer;
	handle_map_add(&objects->buffers, &buffer->entry, (uintptr_t)handle);
}

void objects_remove_buffer(struct vulkan_objects *objects, VkCommandBuffer handle)
{
	struct command_buffer *buffer = handle_map_remove(&objects->buffers, (uintptr_t)handle);
	if (!buffer)
		return;
	*buffer->link = buffer->next;
	if (buffer->next)
		buffer->next->link = buffer->link;
	destroy_buffer(buffer);
}

struct vulkan_commands *objects_find_commands(struct vulkan_objects *objects,
					      VkCommandBuffer handle)
{
	struct command_buffer *buffer =
		objects ? handle_map_find(&objects->buffers, (uintptr_t)handle) : NULL;
	return buffer ? &buffer->commands : NULL;
}
