#include "probes/app/vulkan/queue.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/util.h"

#define CALIBRATION_PERIOD_NS (250 * NS_PER_MS)

/* A duration may exceed the time since its submission by this share, for a period that is off. */
#define TOLERANCE_DIVISOR 50

/* An app's work is done before it destroys its device, but the layer's fence may lag a little. */
#define LAST_FENCE_TIMEOUT_NS (100 * NS_PER_MS)

void queue_init(struct vulkan_queue *queue, struct vulkan_frames *frames,
		const VkDeviceQueueCreateInfo *info, uint32_t index)
{
	const struct vulkan_device *device = frames->device;
	uint32_t family = info->queueFamilyIndex;
	*queue = (struct vulkan_queue){
		.device = device,
		.frames = frames,
		.family_index = family,
		.index = index,
		.family = vulkan_device_family(device, family),
		.in_flight_end = &queue->in_flight,
	};
	if (!queue->family.no_gpu)
		queue_clock_init(&queue->clock, queue->family.stamp_bits, device->tick_ns);

	VkDeviceQueueInfo2 flagged = { VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, NULL, info->flags,
				       family, index };
	if (info->flags)
		device->next.GetDeviceQueue2(device->handle, &flagged, &queue->handle);
	else
		device->next.GetDeviceQueue(device->handle, family, index, &queue->handle);
}

/* Makes what all batches share. A queue that is never recorded costs the driver nothing. */
static bool make_pools(struct vulkan_queue *queue)
{
	const struct vulkan_device *device = queue->device;
	VkCommandPoolCreateInfo info = { .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
					 .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
					 .queueFamilyIndex = queue->family_index };
	VkCommandPool pool;
	if (!queue->pool &&
	    device->next.CreateCommandPool(device->handle, &info, NULL, &pool) == VK_SUCCESS)
		queue->pool = pool;
	if (!queue->stamps)
		queue->stamps = create_query_pool(device, 2 * VULKAN_MAX_BATCHES, 0);
	return queue->pool && queue->stamps &&
	       (!device->is_lavapipe ||
		results_reserve(&queue->copied_stamps, device, 2 * VULKAN_MAX_BATCHES));
}

/*
 * Both stamps are at the bottom of the pipe. At the top, the first would be written before the
 * batch's semaphores have signalled, and the wait for the display would count as GPU time.
 */
static void record_stamp(const struct vulkan_queue *queue, VkCommandBuffer commands, uint32_t query)
{
	const struct vulkan_device *device = queue->device;
	device->next.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
				       queue->stamps, query);
	/* lavapipe writes a stamp when it next draws, which may be after a whole dispatch. */
	if (device->is_lavapipe)
		record_full_barrier(device, commands);
}

static bool record_batch(const struct vulkan_queue *queue, const struct vulkan_batch *batch)
{
	const struct vulkan_device *device = queue->device;
	uint32_t query = batch->first_query;
	if (!begin_command_buffer(device, batch->begin))
		return false;
	if (queue->family.runs_shaders)
		device->next.CmdResetQueryPool(batch->begin, queue->stamps, query, 2);
	record_stamp(queue, batch->begin, query);
	if (device->next.EndCommandBuffer(batch->begin) != VK_SUCCESS ||
	    !begin_command_buffer(device, batch->end))
		return false;

	record_stamp(queue, batch->end, query + 1);
	/* Asking lavapipe for a result waits for all later work. A copy would stall real GPUs. */
	if (device->is_lavapipe) {
		results_copy_queries(&queue->copied_stamps, device, batch->end, query,
				     queue->stamps, query, 2, 1);
		record_copy_barrier(device, batch->end);
	}
	return device->next.EndCommandBuffer(batch->end) == VK_SUCCESS;
}

static struct vulkan_batch *make_batch(struct vulkan_queue *queue)
{
	const struct vulkan_device *device = queue->device;
	if (queue->batch_count == VULKAN_MAX_BATCHES || !make_pools(queue))
		return NULL;
	struct vulkan_batch *batch = calloc(1, sizeof(*batch));
	if (!batch)
		return NULL;
	batch->first_query = 2 * queue->batch_count;
	batch->begin = allocate_command_buffer(device, queue->pool);
	batch->end = allocate_command_buffer(device, queue->pool);
	VkFenceCreateInfo info = { .sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO };
	if (batch->begin && batch->end && record_batch(queue, batch) &&
	    device->next.CreateFence(device->handle, &info, NULL, &batch->fence) == VK_SUCCESS) {
		queue->batch_count++;
		return batch;
	}
	device->next.FreeCommandBuffers(device->handle, queue->pool, 2,
					(VkCommandBuffer[]){ batch->begin, batch->end });
	free(batch);
	return NULL;
}

struct vulkan_batch *queue_take_batch(struct vulkan_queue *queue)
{
	const struct vulkan_device *device = queue->device;
	struct vulkan_batch *batch = queue->free_batches ? queue->free_batches : make_batch(queue);
	if (!batch)
		return NULL;
	if (batch->is_last &&
	    device->next.ResetFences(device->handle, 1, &batch->fence) != VK_SUCCESS)
		return NULL;
	queue->free_batches = batch->next;
	batch->next = NULL;
	batch->is_last = false;
	if (!queue->family.runs_shaders)
		device->next.ResetQueryPoolEXT(device->handle, queue->stamps, batch->first_query,
					       2);
	return batch;
}

static void give_back_readback(struct vulkan_queue *queue, struct vulkan_readback *readback)
{
	readback->next = queue->free_readbacks;
	queue->free_readbacks = readback;
}

static void give_back_batch(struct vulkan_queue *queue, struct vulkan_batch *batch)
{
	while (batch->readbacks) {
		struct vulkan_readback *readback = batch->readbacks;
		batch->readbacks = readback->next;
		give_back_readback(queue, readback);
	}
	batch->next = queue->free_batches;
	queue->free_batches = batch;
}

void queue_give_back_batches(struct vulkan_queue *queue, struct vulkan_batch *list)
{
	for (struct vulkan_batch *next; list; list = next) {
		next = list->next;
		give_back_batch(queue, list);
	}
}

VkCommandBuffer queue_add_readback(struct vulkan_queue *queue, struct vulkan_batch *batch,
				   const struct vulkan_commands *const *buffers, size_t count)
{
	struct vulkan_readback *readback = queue->free_readbacks;
	if (readback)
		queue->free_readbacks = readback->next;
	else
		readback = readback_create(queue->device, queue->pool);
	if (!readback)
		return NULL;
	if (!readback_record(readback, queue->device, buffers, count)) {
		give_back_readback(queue, readback);
		return NULL;
	}
	struct vulkan_readback **end = &batch->readbacks;
	while (*end)
		end = &(*end)->next;
	readback->next = NULL;
	*end = readback;
	return readback->commands;
}

void queue_describe_call(const struct vulkan_queue *queue, int64_t begin_ns,
			 struct frame_record *record)
{
	static atomic_uint last_submission;
	frame_record_init(record, FRAME_KIND_SUBMISSION, FRAME_API_VULKAN, queue->device->origin);
	record->queue = FRAME_QUEUE(queue->family_index, queue->index);
	record->tid = calling_thread_id();
	record->submission = atomic_fetch_add(&last_submission, 1) + 1;
	record->cpu_begin_ns = begin_ns;
	record->cpu_ns = clock_now_ns() - begin_ns;
}

void queue_add_batches(struct vulkan_queue *queue, struct vulkan_batch *list, uint32_t ticket,
		       const struct frame_record *call)
{
	*queue->in_flight_end = list;
	for (struct vulkan_batch *batch = list; batch; batch = batch->next) {
		batch->is_last = !batch->next;
		batch->ticket = ticket;
		batch->record = *call;
		batch->frame = frames_begin_work(queue->frames, &batch->record);
		queue->in_flight_end = &batch->next;
	}
}

void queue_add_untimed(struct vulkan_queue *queue, uint32_t ticket, const struct frame_record *call,
		       enum no_gpu reason)
{
	struct frame_record record = *call;
	record.no_gpu = (uint8_t)reason;
	uint32_t frame = frames_begin_work(queue->frames, &record);
	channel_write(ticket, &record);
	/* Many copy engines have no clock. Uploads there should not cost every frame its time. */
	bool is_left_out = reason == NO_GPU_QUEUE && !queue->family.runs_shaders;
	frames_end_work(queue->frames, frame, is_left_out ? NULL : &record);
}

static void calibrate(struct vulkan_queue *queue)
{
	const struct vulkan_device *device = queue->device;
	VkCalibratedTimestampInfoEXT info = {
		.sType = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT,
		.timeDomain = VK_TIME_DOMAIN_DEVICE_EXT,
	};
	uint64_t ticks, deviation;
	int64_t before_ns = clock_now_ns();
	if (device->next.GetCalibratedTimestampsEXT(device->handle, 1, &info, &ticks, &deviation) ==
	    VK_SUCCESS)
		queue_clock_place(&queue->clock, ticks, before_ns, clock_now_ns());
	queue->next_calibration_ns = before_ns + CALIBRATION_PERIOD_NS;
}

static bool read_stamps(const struct vulkan_queue *queue, uint32_t first, uint64_t stamps[2])
{
	const struct vulkan_device *device = queue->device;
	const size_t size = 2 * sizeof(*stamps);
	if (device->is_lavapipe)
		return memcpy(stamps, &queue->copied_stamps.values[first], size);
	return device->next.GetQueryPoolResults(device->handle, queue->stamps, first, 2, size,
						stamps, sizeof(*stamps),
						VK_QUERY_RESULT_64_BIT) == VK_SUCCESS;
}

static enum no_gpu time_batch(struct vulkan_queue *queue, struct vulkan_batch *batch,
			      int64_t now_ns, uint64_t stamps[2])
{
	if (!read_stamps(queue, batch->first_query, stamps))
		return NO_GPU_FAILED;
	struct frame_record *record = &batch->record;
	int64_t since_ns = now_ns - record->cpu_begin_ns;
	int64_t limit_ns = since_ns + since_ns / TOLERANCE_DIVISOR + (int64_t)queue->clock.tick_ns;
	record->gpu_ns = queue_clock_duration_ns(&queue->clock, stamps[0], stamps[1], limit_ns);
	if (record->gpu_ns == FRAME_UNKNOWN)
		return NO_GPU_IMPOSSIBLE;
	record->gpu_begin_ns = queue_clock_place(&queue->clock, stamps[0], record->cpu_begin_ns,
						 now_ns - record->gpu_ns);
	return NO_GPU_NONE;
}

static void write_batch(struct vulkan_queue *queue, struct vulkan_batch *batch, int64_t now_ns)
{
	uint64_t stamps[2] = { 0 };
	batch->record.no_gpu = (uint8_t)time_batch(queue, batch, now_ns, stamps);
	channel_write(batch->ticket, &batch->record);
	for (struct vulkan_readback *readback = batch->readbacks; readback;
	     readback = readback->next)
		readback_write_passes(readback, queue->device, &queue->clock, batch->ticket,
				      &batch->record, stamps[0]);
	frames_end_work(queue->frames, batch->frame, &batch->record);
}

static VkFence oldest_fence(const struct vulkan_queue *queue)
{
	const struct vulkan_batch *batch = queue->in_flight;
	while (!batch->is_last)
		batch = batch->next;
	return batch->fence;
}

static void write_oldest_call(struct vulkan_queue *queue)
{
	int64_t now_ns = clock_now_ns();
	if (queue->device->can_calibrate && now_ns >= queue->next_calibration_ns)
		calibrate(queue);
	struct vulkan_batch *batch;
	do {
		batch = queue->in_flight;
		queue->in_flight = batch->next;
		if (batch->ticket)
			write_batch(queue, batch, now_ns);
		give_back_batch(queue, batch);
	} while (!batch->is_last);
	if (!queue->in_flight)
		queue->in_flight_end = &queue->in_flight;
}

bool queue_collect(struct vulkan_queue *queue)
{
	const struct vulkan_device *device = queue->device;
	while (queue->in_flight) {
		VkResult status = device->next.GetFenceStatus(device->handle, oldest_fence(queue));
		if (status != VK_SUCCESS)
			return status != VK_ERROR_DEVICE_LOST;
		write_oldest_call(queue);
	}
	return true;
}

bool queue_abandon(struct vulkan_queue *queue, enum no_gpu reason)
{
	bool had_work = false;
	for (struct vulkan_batch *batch = queue->in_flight; batch; batch = batch->next) {
		if (!batch->ticket)
			continue;
		batch->record.no_gpu = (uint8_t)reason;
		channel_write(batch->ticket, &batch->record);
		frames_end_work(queue->frames, batch->frame, &batch->record);
		batch->ticket = 0;
		had_work = true;
	}
	return had_work;
}

void queue_finish(struct vulkan_queue *queue)
{
	const struct vulkan_device *device = queue->device;
	while (queue->in_flight &&
	       device->next.WaitForFences(device->handle, 1, (VkFence[]){ oldest_fence(queue) },
					  VK_TRUE, LAST_FENCE_TIMEOUT_NS) == VK_SUCCESS)
		write_oldest_call(queue);
	queue_abandon(queue, NO_GPU_ENDED);
	queue_give_back_batches(queue, queue->in_flight);

	while (queue->free_batches) {
		struct vulkan_batch *batch = queue->free_batches;
		queue->free_batches = batch->next;
		device->next.DestroyFence(device->handle, batch->fence, NULL);
		free(batch);
	}
	if (queue->pool)
		device->next.DestroyCommandPool(device->handle, queue->pool, NULL);
	while (queue->free_readbacks) {
		struct vulkan_readback *readback = queue->free_readbacks;
		queue->free_readbacks = readback->next;
		readback_destroy(readback, device);
	}
	if (queue->stamps)
		device->next.DestroyQueryPool(device->handle, queue->stamps, NULL);
	results_finish(&queue->copied_stamps, device);
}
