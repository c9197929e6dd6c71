/*
 * Times the batches on one queue. Each runs between two command buffers that write a timestamp,
 * and these are read only once a fence of the layer's has signalled. The caller holds the device's
 * lock.
 */
#ifndef PROBES_APP_VULKAN_QUEUE_H
#define PROBES_APP_VULKAN_QUEUE_H

#include "probes/app/vulkan/frames.h"
#include "probes/app/vulkan/passes/readback.h"

/* More than this many in flight on one queue go untimed. */
#define VULKAN_MAX_BATCHES 1024

struct vulkan_batch {
	struct vulkan_batch *next;
	uint32_t first_query;
	VkCommandBuffer begin, end;
	VkFence fence; /* submitted only with the last batch of a call */
	bool is_last;
	struct vulkan_readback *readbacks;

	struct frame_record record;
	uint32_t ticket;
	uint32_t frame;
};

struct vulkan_queue {
	const struct vulkan_device *device;
	struct vulkan_frames *frames;
	VkQueue handle;
	uint32_t family_index, index;
	struct vulkan_family family;

	VkCommandPool pool;
	VkQueryPool stamps;
	struct vulkan_results copied_stamps;
	struct vulkan_queue_clock clock;
	int64_t next_calibration_ns;

	struct vulkan_batch *in_flight, **in_flight_end; /* oldest first */
	struct vulkan_batch *free_batches;
	uint32_t batch_count;
	struct vulkan_readback *free_readbacks;
};

void queue_init(struct vulkan_queue *queue, struct vulkan_frames *frames,
		const VkDeviceQueueCreateInfo *info, uint32_t index);
void queue_finish(struct vulkan_queue *queue);

/* Returns a batch to wrap the app's in, or NULL. It goes to queue_add_batches or is given back. */
struct vulkan_batch *queue_take_batch(struct vulkan_queue *queue);
void queue_give_back_batches(struct vulkan_queue *queue, struct vulkan_batch *list);

/* Returns what to run after these buffers for the batch to have their passes, or NULL. */
VkCommandBuffer queue_add_readback(struct vulkan_queue *queue, struct vulkan_batch *batch,
				   const struct vulkan_commands *const *buffers, size_t count);

/* Starts the record of a call that ends now. This needs no lock. */
void queue_describe_call(const struct vulkan_queue *queue, int64_t begin_ns,
			 struct frame_record *record);

/* Takes the batches of one call, which went to the driver with the fence of the last. */
void queue_add_batches(struct vulkan_queue *queue, struct vulkan_batch *list, uint32_t ticket,
		       const struct frame_record *call);
void queue_add_untimed(struct vulkan_queue *queue, uint32_t ticket, const struct frame_record *call,
		       enum no_gpu reason);

/* Writes the batches that have finished, without waiting. Returns false if the device is lost. */
bool queue_collect(struct vulkan_queue *queue);

/* Writes those in flight without GPU times, and calls no driver. Returns whether there were any. */
bool queue_abandon(struct vulkan_queue *queue, enum no_gpu reason);

#endif
