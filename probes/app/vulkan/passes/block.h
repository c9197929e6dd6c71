/* A few passes of one command buffer, with their queries. A device keeps blocks for reuse. */
#ifndef PROBES_APP_VULKAN_PASSES_BLOCK_H
#define PROBES_APP_VULKAN_PASSES_BLOCK_H

#include <pthread.h>

#include "probes/app/vulkan/resources.h"

#define VULKAN_BLOCK_PASSES 32

/* How many values a block's results take: two stamps, three counts and one count to a pass. */
#define VULKAN_BLOCK_VALUES (6 * VULKAN_BLOCK_PASSES)
#define VULKAN_NO_VALUE UINT8_MAX

#define VULKAN_DRAW_STATISTICS \
	(VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT | \
	 VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_PRIMITIVES_BIT | \
	 VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT)

/* Dispatches have a pool of their own, since compute queues may not count draws. */
enum vulkan_query_kind {
	VULKAN_QUERY_STAMP,
	VULKAN_QUERY_DRAWS,
	VULKAN_QUERY_DISPATCH,
	VULKAN_QUERY_KIND_COUNT,
};

struct vulkan_query {
	VkQueryPool pool;
	uint32_t index;
	uint8_t value; /* where in the block's results it goes, or VULKAN_NO_VALUE on failure */
};

/* A pass that is suspended and resumed is two of these: one with a beginning, one with an end. */
struct vulkan_pass {
	char name[FRAME_NAME_SIZE];
	bool is_labelled;
	bool is_dispatch;
	uint8_t begin, end, counts; /* indices into the block's results, or VULKAN_NO_VALUE */
};

struct vulkan_block {
	struct vulkan_block *next_free, *next_made;
	VkQueryPool pools[VULKAN_QUERY_KIND_COUNT];
	uint32_t used[VULKAN_QUERY_KIND_COUNT];
	struct vulkan_pass passes[VULKAN_BLOCK_PASSES];
	size_t pass_count;

	bool is_saved; /* its results are in `saved`, and not in its pools */
	struct vulkan_results saved;
};

struct vulkan_block_store {
	const struct vulkan_device *device;
	pthread_mutex_t mutex;
	struct vulkan_block *made;
	size_t made_count[2];
	struct vulkan_block *free[2]; /* both by is_saved */
};

void block_store_init(struct vulkan_block_store *store, const struct vulkan_device *device);
void block_store_finish(struct vulkan_block_store *store);

/* Returns an empty block, or NULL. */
struct vulkan_block *block_take(struct vulkan_block_store *store, bool is_saved);
void block_give_back(struct vulkan_block_store *store, struct vulkan_block *block);

/* Records the reset of a new query, which the caller must then write. */
struct vulkan_query block_add_query(struct vulkan_block *block, const struct vulkan_device *device,
				    VkCommandBuffer commands, enum vulkan_query_kind kind);

void block_copy_results(const struct vulkan_block *block, const struct vulkan_device *device,
			VkCommandBuffer commands, const struct vulkan_results *results, size_t at);

/* Returns a block that keeps the results as they are at this point of `commands`, or NULL. */
struct vulkan_block *block_save(struct vulkan_block_store *store, const struct vulkan_block *block,
				VkCommandBuffer commands);

#endif
