/*
 * Puts queries around the passes of one of the app's command buffers. Timestamps stay outside the
 * pass, where a tiling GPU writes them once and not for every tile. As for the buffer itself, the
 * app keeps other threads away while it records.
 */
#ifndef PROBES_APP_VULKAN_PASSES_COMMANDS_H
#define PROBES_APP_VULKAN_PASSES_COMMANDS_H

#include "probes/app/vulkan/passes/block.h"

#define VULKAN_MAX_LABELS 16

/*
 * A query begun inside a pass can be ended at any time, as it must be if the app begins one of its
 * own. But it covers only one subpass and one view, and no secondary buffers.
 */
enum vulkan_counting {
	VULKAN_COUNT_NOTHING,
	VULKAN_COUNT_INSIDE,
	VULKAN_COUNT_AROUND,
};

/* How far a command buffer has come towards drawing. It is followed only on an old lavapipe. */
enum vulkan_graphics_state {
	VULKAN_GRAPHICS_UNTOUCHED,
	VULKAN_GRAPHICS_INPUTS,
	VULKAN_GRAPHICS_PIPELINE,
};

struct vulkan_pass_start {
	char name[FRAME_NAME_SIZE]; /* for want of a label */
	bool is_dispatch;
	bool resumes, suspends;
	enum vulkan_counting counting;
};

/* A block whose passes run as part of a command buffer: its own, or a secondary buffer's. */
struct vulkan_block_use {
	struct vulkan_block *block; /* NULL if its results could not be kept */
	bool is_own;
	char label[FRAME_NAME_SIZE]; /* for those of its passes that have none */
};

struct vulkan_commands {
	VkCommandBuffer handle;
	bool is_secondary;
	struct vulkan_block_store *store;

	struct vulkan_block_use *uses; /* in the order in which they run */
	size_t use_count, use_capacity;

	char labels[VULKAN_MAX_LABELS][FRAME_NAME_SIZE];
	size_t label_depth;

	enum vulkan_graphics_state graphics;
	bool is_in_pass;
	bool has_passes;
	bool is_suspended;         /* by its latest pass */
	struct vulkan_pass *pass;  /* the one under way, if it is measured */
	struct vulkan_query count; /* its pool is null unless it is active or about to be */
	enum vulkan_counting counting;
};

/* Forgets what was recorded. A secondary buffer may lie wholly in a pass. */
void commands_reset(struct vulkan_commands *commands, bool is_in_pass);

/* The calls of a pass go: before_begin, the app's begin, after_begin, and likewise for the end. */
void commands_before_begin(struct vulkan_commands *commands, const struct vulkan_pass_start *start);
void commands_after_begin(struct vulkan_commands *commands);
void commands_before_end(struct vulkan_commands *commands);
void commands_after_end(struct vulkan_commands *commands);

/* Gives up the counts of the pass under way, to make way for a query of the app's. */
void commands_stop_counting(struct vulkan_commands *commands);

void commands_push_label(struct vulkan_commands *commands, const char *label);
void commands_pop_label(struct vulkan_commands *commands);

/* To be called just before the secondary buffer is executed. */
void commands_add_secondary(struct vulkan_commands *commands,
			    const struct vulkan_commands *secondary);

/* Whether running one overwrites results of the other. */
bool commands_share_queries(const struct vulkan_commands *a, const struct vulkan_commands *b);

#endif
