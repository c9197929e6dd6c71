#include "probes/app/vulkan/passes/commands.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

void commands_reset(struct vulkan_commands *commands, bool is_in_pass)
{
	for (size_t i = 0; i < commands->use_count; i++) {
		if (commands->uses[i].is_own)
			block_give_back(commands->store, commands->uses[i].block);
	}
	commands->use_count = commands->label_depth = 0;
	/* An old lavapipe runs a secondary buffer in whatever state the primary has left. */
	commands->graphics = commands->is_secondary && commands->store->device->is_old_lavapipe
				     ? VULKAN_GRAPHICS_INPUTS
				     : VULKAN_GRAPHICS_UNTOUCHED;
	commands->is_in_pass = is_in_pass;
	commands->has_passes = commands->is_suspended = false;
	commands->pass = NULL;
	commands->count.pool = VK_NULL_HANDLE;
}

static struct vulkan_block_use *add_use(struct vulkan_commands *commands)
{
	if (commands->use_count == commands->use_capacity) {
		size_t capacity = 2 * commands->use_capacity + 2;
		void *uses = realloc(commands->uses, capacity * sizeof(*commands->uses));
		if (!uses)
			return NULL;
		commands->uses = uses;
		commands->use_capacity = capacity;
	}
	return memset(&commands->uses[commands->use_count++], 0, sizeof(*commands->uses));
}

static struct vulkan_block *current_block(const struct vulkan_commands *commands)
{
	const struct vulkan_block_use *use =
		commands->use_count ? &commands->uses[commands->use_count - 1] : NULL;
	return use && use->is_own && !use->block->is_saved ? use->block : NULL;
}

static struct vulkan_pass *add_pass(struct vulkan_commands *commands)
{
	struct vulkan_block *block = current_block(commands);
	if (!block || block->pass_count == VULKAN_BLOCK_PASSES) {
		struct vulkan_block_use *use = add_use(commands);
		if (!use)
			return NULL;
		block = use->block = block_take(commands->store, false);
		if (!block)
			return NULL;
		use->is_own = true;
	}
	return &block->passes[block->pass_count++];
}

static struct vulkan_query add_query(struct vulkan_commands *commands, enum vulkan_query_kind kind)
{
	return block_add_query(current_block(commands), commands->store->device, commands->handle,
			       kind);
}

static uint8_t add_stamp(struct vulkan_commands *commands)
{
	/* lavapipe charges a pass with its neighbours' work, so this value is never read. */
	if (commands->store->device->is_lavapipe)
		return 0;
	struct vulkan_query stamp = add_query(commands, VULKAN_QUERY_STAMP);
	if (stamp.pool)
		commands->store->device->next.CmdWriteTimestamp(
			commands->handle, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamp.pool,
			stamp.index);
	return stamp.value;
}

static void begin_count(struct vulkan_commands *commands, enum vulkan_counting place)
{
	if (commands->count.pool && commands->counting == place)
		commands->store->device->next.CmdBeginQuery(commands->handle, commands->count.pool,
							    commands->count.index, 0);
}

static void end_count(struct vulkan_commands *commands, enum vulkan_counting place)
{
	if (!commands->count.pool || commands->counting != place)
		return;
	commands->store->device->next.CmdEndQuery(commands->handle, commands->count.pool,
						  commands->count.index);
	commands->count.pool = VK_NULL_HANDLE;
}

/* Returns the innermost label that was kept, or NULL. */
static const char *current_label(const struct vulkan_commands *commands)
{
	size_t depth = MIN(commands->label_depth, VULKAN_MAX_LABELS);
	return depth && commands->labels[depth - 1][0] ? commands->labels[depth - 1] : NULL;
}

void commands_before_begin(struct vulkan_commands *commands, const struct vulkan_pass_start *start)
{
	commands->is_in_pass = commands->has_passes = true;
	commands->is_suspended = start->suspends;
	struct vulkan_pass *pass = start->resumes && start->suspends ? NULL : add_pass(commands);
	commands->pass = pass;
	if (!pass)
		return;

	const char *label = current_label(commands);
	memcpy(pass->name, label ? label : start->name, sizeof(pass->name));
	pass->is_labelled = label;
	pass->is_dispatch = start->is_dispatch;
	pass->begin = pass->end = pass->counts = VULKAN_NO_VALUE;
	/* No command may come between the parts of a pass. */
	if (start->resumes)
		return;

	commands->counting = start->suspends ? VULKAN_COUNT_NOTHING : start->counting;
	if (commands->counting) {
		commands->count = add_query(commands, start->is_dispatch ? VULKAN_QUERY_DISPATCH
									 : VULKAN_QUERY_DRAWS);
		pass->counts = commands->count.value;
	}
	/* Otherwise a pass would be charged with the end of the one before, or hide behind it. */
	record_full_barrier(commands->store->device, commands->handle);
	pass->begin = add_stamp(commands);
	begin_count(commands, VULKAN_COUNT_AROUND);
}

void commands_after_begin(struct vulkan_commands *commands)
{
	begin_count(commands, VULKAN_COUNT_INSIDE);
}

void commands_before_end(struct vulkan_commands *commands)
{
	end_count(commands, VULKAN_COUNT_INSIDE);
}

void commands_after_end(struct vulkan_commands *commands)
{
	end_count(commands, VULKAN_COUNT_AROUND);
	if (commands->pass && !commands->is_suspended)
		commands->pass->end = add_stamp(commands);
	commands->pass = NULL;
	commands->is_in_pass = false;
}

void commands_stop_counting(struct vulkan_commands *commands)
{
	if (!commands->count.pool || commands->counting != VULKAN_COUNT_INSIDE)
		return;
	end_count(commands, VULKAN_COUNT_INSIDE);
	commands->pass->counts = VULKAN_NO_VALUE;
}

/* Cuts a long label between characters of UTF-8. */
static void copy_label(char copy[FRAME_NAME_SIZE], const char *label)
{
	size_t length = strnlen(label, FRAME_NAME_SIZE - 1);
	while (length > 0 && (label[length] & 0xc0) == 0x80)
		length--;
	memset(copy, 0, FRAME_NAME_SIZE);
	memcpy(copy, label, length);
}

void commands_push_label(struct vulkan_commands *commands, const char *label)
{
	if (!label)
		label = "";
	if (commands->label_depth < VULKAN_MAX_LABELS)
		copy_label(commands->labels[commands->label_depth], label);
	commands->label_depth++;

	/* Some engines open a pass's label only once they are in it. */
	if (commands->pass && !commands->pass->is_labelled && label[0]) {
		copy_label(commands->pass->name, label);
		commands->pass->is_labelled = true;
	}
}

void commands_pop_label(struct vulkan_commands *commands)
{
	/* The label may have been opened in an earlier command buffer. */
	if (commands->label_depth > 0)
		commands->label_depth--;
}

static struct vulkan_block_use *find_use(const struct vulkan_commands *commands,
					 const struct vulkan_block *block)
{
	for (size_t i = commands->use_count; block && i-- > 0;) {
		if (commands->uses[i].block == block)
			return &commands->uses[i];
	}
	return NULL;
}

/* A secondary buffer that runs again overwrites its queries, so their results are saved first. */
static void save_earlier_run(struct vulkan_commands *commands, const struct vulkan_block *block)
{
	struct vulkan_block_use *use = find_use(commands, block);
	if (!use)
		return;
	use->block = commands->is_suspended ? NULL
					    : block_save(commands->store, block, commands->handle);
	use->is_own = use->block;
}

void commands_add_secondary(struct vulkan_commands *commands,
			    const struct vulkan_commands *secondary)
{
	for (size_t i = 0; i < secondary->use_count; i++) {
		const struct vulkan_block_use *inner = &secondary->uses[i];
		save_earlier_run(commands, inner->block);
		struct vulkan_block_use *use = add_use(commands);
		if (!use)
			break;
		use->block = inner->block;
		const char *label = inner->label[0] ? inner->label : current_label(commands);
		if (label)
			memcpy(use->label, label, sizeof(use->label));
	}
	commands->graphics = MAX(commands->graphics, secondary->graphics);
	if (secondary->has_passes) {
		commands->has_passes = true;
		commands->is_suspended = secondary->is_suspended;
	}
}

bool commands_share_queries(const struct vulkan_commands *a, const struct vulkan_commands *b)
{
	if (a == b)
		return a->use_count > 0;
	for (size_t i = 0; i < a->use_count; i++) {
		if (!a->uses[i].is_own && find_use(b, a->uses[i].block))
			return true;
	}
	return false;
}
