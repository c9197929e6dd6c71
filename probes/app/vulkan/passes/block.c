#include "probes/app/vulkan/passes/block.h"

#include <stdlib.h>
#include <string.h>

#define MAX_BLOCKS 16384

/* Each takes one of the device's allocations, of which the app may have as few as 4,096. */
#define MAX_SAVED_BLOCKS 256

static const struct query_layout {
	VkQueryPipelineStatisticFlags statistics;
	uint32_t count, width, first_value;
} layouts[VULKAN_QUERY_KIND_COUNT] = {
	[VULKAN_QUERY_STAMP] = { 0, 2 * VULKAN_BLOCK_PASSES, 1, 0 },
	[VULKAN_QUERY_DRAWS] = { VULKAN_DRAW_STATISTICS, VULKAN_BLOCK_PASSES, 3,
				 2 * VULKAN_BLOCK_PASSES },
	[VULKAN_QUERY_DISPATCH] = { VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT,
				    VULKAN_BLOCK_PASSES, 1, 5 * VULKAN_BLOCK_PASSES },
};

void block_store_init(struct vulkan_block_store *store, const struct vulkan_device *device)
{
	*store = (struct vulkan_block_store){ .device = device };
	pthread_mutex_init(&store->mutex, NULL);
}

void block_store_finish(struct vulkan_block_store *store)
{
	const struct vulkan_device *device = store->device;
	while (store->made) {
		struct vulkan_block *block = store->made;
		store->made = block->next_made;
		for (size_t kind = 0; kind < VULKAN_QUERY_KIND_COUNT; kind++) {
			if (block->pools[kind])
				device->next.DestroyQueryPool(device->handle, block->pools[kind],
							      NULL);
		}
		results_finish(&block->saved, device);
		free(block);
	}
	pthread_mutex_destroy(&store->mutex);
}

static struct vulkan_block *make_block(struct vulkan_block_store *store, bool is_saved)
{
	if (store->made_count[is_saved] == (is_saved ? MAX_SAVED_BLOCKS : MAX_BLOCKS))
		return NULL;
	struct vulkan_block *block = calloc(1, sizeof(*block));
	if (!block)
		return NULL;
	block->is_saved = is_saved;
	block->next_made = store->made;
	store->made = block;
	store->made_count[is_saved]++;
	return block;
}

struct vulkan_block *block_take(struct vulkan_block_store *store, bool is_saved)
{
	pthread_mutex_lock(&store->mutex);
	struct vulkan_block *block = store->free[is_saved];
	if (block)
		store->free[is_saved] = block->next_free;
	else
		block = make_block(store, is_saved);
	pthread_mutex_unlock(&store->mutex);
	return block;
}

void block_give_back(struct vulkan_block_store *store, struct vulkan_block *block)
{
	block->pass_count = 0;
	memset(block->used, 0, sizeof(block->used));
	pthread_mutex_lock(&store->mutex);
	block->next_free = store->free[block->is_saved];
	store->free[block->is_saved] = block;
	pthread_mutex_unlock(&store->mutex);
}

struct vulkan_query block_add_query(struct vulkan_block *block, const struct vulkan_device *device,
				    VkCommandBuffer commands, enum vulkan_query_kind kind)
{
	const struct query_layout *layout = &layouts[kind];
	if (!block->pools[kind])
		block->pools[kind] = create_query_pool(device, layout->count, layout->statistics);
	if (!block->pools[kind])
		return (struct vulkan_query){ .value = VULKAN_NO_VALUE };
	uint32_t index = block->used[kind]++;
	device->next.CmdResetQueryPool(commands, block->pools[kind], index, 1);
	return (struct vulkan_query){ block->pools[kind], index,
				      (uint8_t)(layout->first_value + index * layout->width) };
}

void block_copy_results(const struct vulkan_block *block, const struct vulkan_device *device,
			VkCommandBuffer commands, const struct vulkan_results *results, size_t at)
{
	if (block->is_saved) {
		VkBufferCopy all = { .dstOffset = at * sizeof(uint64_t),
				     .size = VULKAN_BLOCK_VALUES * sizeof(uint64_t) };
		device->next.CmdCopyBuffer(commands, block->saved.buffer, results->buffer, 1, &all);
		return;
	}
	for (size_t kind = 0; kind < VULKAN_QUERY_KIND_COUNT; kind++) {
		if (block->used[kind])
			results_copy_queries(results, device, commands,
					     at + layouts[kind].first_value, block->pools[kind], 0,
					     block->used[kind], layouts[kind].width);
	}
}

struct vulkan_block *block_save(struct vulkan_block_store *store, const struct vulkan_block *block,
				VkCommandBuffer commands)
{
	struct vulkan_block *copy = block_take(store, true);
	if (!copy)
		return NULL;
	if (!results_reserve(&copy->saved, store->device, VULKAN_BLOCK_VALUES)) {
		block_give_back(store, copy);
		return NULL;
	}
	copy->pass_count = block->pass_count;
	memcpy(copy->passes, block->passes, block->pass_count * sizeof(block->passes[0]));
	record_copy_barrier(store->device, commands);
	block_copy_results(block, store->device, commands, &copy->saved, 0);
	record_copy_barrier(store->device, commands);
	return copy;
}
