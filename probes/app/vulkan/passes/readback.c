#include "probes/app/vulkan/passes/readback.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/util.h"
#include "probes/app/transport/channel.h"

/* How far past its submission's end a pass may seem to end, as stamps are not all written alike. */
#define TOLERANCE_NS (100 * NS_PER_US)

struct vulkan_copied_block {
	size_t pass_count;
	struct vulkan_pass passes[VULKAN_BLOCK_PASSES];
};

struct vulkan_readback *readback_create(const struct vulkan_device *device, VkCommandPool pool)
{
	struct vulkan_readback *readback = calloc(1, sizeof(*readback));
	if (readback)
		readback->commands = allocate_command_buffer(device, pool);
	if (readback && readback->commands)
		return readback;
	free(readback);
	return NULL;
}

void readback_destroy(struct vulkan_readback *readback, const struct vulkan_device *device)
{
	results_finish(&readback->results, device);
	free(readback->blocks);
	free(readback);
}

static bool reserve_blocks(struct vulkan_readback *readback, const struct vulkan_device *device,
			   size_t count)
{
	if (count > readback->block_capacity) {
		free(readback->blocks);
		readback->blocks = calloc(2 * count, sizeof(*readback->blocks));
		readback->block_capacity = readback->blocks ? 2 * count : 0;
	}
	return readback->blocks && results_reserve(&readback->results, device,
						   readback->block_capacity * VULKAN_BLOCK_VALUES);
}

static void copy_block(struct vulkan_readback *readback, const struct vulkan_device *device,
		       const struct vulkan_block_use *use)
{
	size_t index = readback->block_count++;
	struct vulkan_copied_block *copy = &readback->blocks[index];
	copy->pass_count = use->block ? use->block->pass_count : 0;
	for (size_t i = 0; i < copy->pass_count; i++) {
		copy->passes[i] = use->block->passes[i];
		if (!copy->passes[i].is_labelled && use->label[0])
			memcpy(copy->passes[i].name, use->label, sizeof(use->label));
	}
	if (use->block)
		block_copy_results(use->block, device, readback->commands, &readback->results,
				   index * VULKAN_BLOCK_VALUES);
}

bool readback_record(struct vulkan_readback *readback, const struct vulkan_device *device,
		     const struct vulkan_commands *const *buffers, size_t count)
{
	size_t block_count = 0;
	for (size_t i = 0; i < count; i++)
		block_count += buffers[i]->use_count;
	readback->block_count = 0;
	if (!reserve_blocks(readback, device, block_count) ||
	    !begin_command_buffer(device, readback->commands))
		return false;

	record_copy_barrier(device, readback->commands);
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < buffers[i]->use_count; j++)
			copy_block(readback, device, &buffers[i]->uses[j]);
	}
	record_copy_barrier(device, readback->commands);
	return device->next.EndCommandBuffer(readback->commands) == VK_SUCCESS;
}

static void describe_pass(struct frame_record *record, const struct vulkan_pass *pass,
			  const uint64_t *values)
{
	record->kind = pass->is_dispatch ? FRAME_KIND_DISPATCH : FRAME_KIND_PASS;
	memcpy(record->work.name, pass->name, sizeof(pass->name));
	if (pass->counts == VULKAN_NO_VALUE)
		return;
	const uint64_t *counts = &values[pass->counts];
	size_t first = pass->is_dispatch ? FRAME_COMPUTE_INVOCATIONS : FRAME_VERTICES;
	size_t last = pass->is_dispatch ? FRAME_COMPUTE_INVOCATIONS : FRAME_FRAGMENTS;
	for (size_t i = first; i <= last; i++, counts++)
		record->work.statistics[i] =
			*counts <= INT64_MAX ? (int64_t)*counts : FRAME_UNKNOWN;
}

/* Narrows the record's GPU times from those of the submission to those of the pass. */
static enum no_gpu time_pass(struct frame_record *record, const struct vulkan_queue_clock *clock,
			     uint64_t first_stamp, uint64_t begin, uint64_t end)
{
	int64_t limit_ns = record->gpu_ns + TOLERANCE_NS;
	int64_t offset_ns = queue_clock_duration_ns(clock, first_stamp, begin, limit_ns);
	record->gpu_begin_ns += offset_ns;
	record->gpu_ns = queue_clock_duration_ns(clock, begin, end, limit_ns - offset_ns);
	return offset_ns == FRAME_UNKNOWN || record->gpu_ns == FRAME_UNKNOWN ? NO_GPU_IMPOSSIBLE
									     : NO_GPU_NONE;
}

void readback_write_passes(const struct vulkan_readback *readback,
			   const struct vulkan_device *device,
			   const struct vulkan_queue_clock *clock, uint32_t ticket,
			   const struct frame_record *submission, uint64_t first_stamp)
{
	struct frame_record record = *submission;
	uint64_t begin = 0;
	bool has_begun = false;
	for (size_t i = 0; i < readback->block_count; i++) {
		const struct vulkan_copied_block *block = &readback->blocks[i];
		const uint64_t *values = &readback->results.values[i * VULKAN_BLOCK_VALUES];
		if (!block->pass_count)
			has_begun = false;
		for (size_t j = 0; j < block->pass_count; j++) {
			const struct vulkan_pass *pass = &block->passes[j];
			if (pass->begin != VULKAN_NO_VALUE) {
				record = *submission;
				describe_pass(&record, pass, values);
				begin = values[pass->begin];
				has_begun = true;
			}
			if (!has_begun || pass->end == VULKAN_NO_VALUE)
				continue;

			if (!record.no_gpu && device->is_lavapipe)
				record.no_gpu = NO_GPU_FALSE_DURATIONS;
			if (!record.no_gpu)
				record.no_gpu = (uint8_t)time_pass(&record, clock, first_stamp,
								   begin, values[pass->end]);
			if (record.no_gpu)
				record.gpu_begin_ns = record.gpu_ns = FRAME_UNKNOWN;
			channel_write(ticket, &record);
			has_begun = false;
		}
	}
}
