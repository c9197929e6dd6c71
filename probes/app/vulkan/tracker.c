#include "probes/app/vulkan/tracker.h"

#include <stdlib.h>

#include "base/clock.h"
#include "probes/app/transport/guest.h"

static pthread_mutex_t live_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct vulkan_tracker *live_trackers;

/* Writes the work in flight without GPU times. Returns whether there was any. */
static bool abandon_work(struct vulkan_tracker *tracker, enum no_gpu reason)
{
	bool had_work = false;
	for (size_t i = 0; i < tracker->queue_count; i++)
		had_work |= queue_abandon(&tracker->queues[i], reason);
	return had_work;
}

/*
 * Many apps exit without destroying their device. The driver may be half gone, so the last frames
 * go without GPU times. exit may also have been called on a thread that holds a lock.
 */
static void write_last_frames(void)
{
	if (pthread_mutex_trylock(&live_mutex) != 0)
		return;
	for (struct vulkan_tracker *each = live_trackers; each; each = each->next_live) {
		if (pthread_mutex_trylock(&each->mutex) != 0)
			continue;
		abandon_work(each, NO_GPU_ENDED);
		tracker_unlock(each);
	}
	pthread_mutex_unlock(&live_mutex);
}

/* Android runs no destructors of a library that was opened with dlopen. */
__attribute__((constructor)) static void watch_for_exit(void)
{
	atexit(write_last_frames);
}

struct vulkan_tracker *tracker_create(const VkDeviceCreateInfo *info)
{
	size_t queue_count = 0;
	for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
		queue_count += info->pQueueCreateInfos[i].queueCount;
	struct vulkan_tracker *tracker =
		calloc(1, sizeof(*tracker) + queue_count * sizeof(tracker->queues[0]));
	if (tracker)
		tracker->registration = registry_reserve(tracker);
	if (!tracker || !tracker->registration) {
		free(tracker);
		return NULL;
	}
	pthread_mutex_init(&tracker->mutex, NULL);
	tracker->is_recorded = tracker_ticket(clock_now_ns());
	return tracker;
}

void tracker_start(struct vulkan_tracker *tracker, const VkDeviceCreateInfo *info)
{
	if (tracker->device.times_passes)
		tracker->objects = objects_create(&tracker->device);
	frames_init(&tracker->frames, &tracker->device);
	for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
		const VkDeviceQueueCreateInfo *queues = &info->pQueueCreateInfos[i];
		for (uint32_t index = 0; index < queues->queueCount; index++)
			queue_init(&tracker->queues[tracker->queue_count++], &tracker->frames,
				   queues, index);
	}
	registry_publish(tracker->registration, tracker->device.handle);

	pthread_mutex_lock(&live_mutex);
	tracker->next_live = live_trackers;
	live_trackers = tracker;
	pthread_mutex_unlock(&live_mutex);
}

void tracker_destroy(struct vulkan_tracker *tracker)
{
	pthread_mutex_lock(&live_mutex);
	struct vulkan_tracker **link = &live_trackers;
	while (*link && *link != tracker)
		link = &(*link)->next_live;
	if (*link)
		*link = tracker->next_live;
	pthread_mutex_unlock(&live_mutex);

	for (size_t i = 0; i < tracker->queue_count; i++)
		queue_finish(&tracker->queues[i]);
	frames_finish(&tracker->frames);
	objects_destroy(tracker->objects);
	registry_remove(tracker->registration);
	pthread_mutex_destroy(&tracker->mutex);
	free(tracker);
}

void tracker_lock(struct vulkan_tracker *tracker)
{
	pthread_mutex_lock(&tracker->mutex);
}

void tracker_unlock(struct vulkan_tracker *tracker)
{
	pthread_mutex_unlock(&tracker->mutex);
}

void tracker_check_result(struct vulkan_tracker *tracker, VkResult result)
{
	if (result != VK_ERROR_DEVICE_LOST)
		return;
	/* A loss reaches the trace only as work that was lost, so there must be some. */
	if (!abandon_work(tracker, NO_GPU_DEVICE_LOST) && !tracker->is_lost &&
	    tracker->queue_count) {
		struct frame_record record;
		queue_describe_call(&tracker->queues[0], clock_now_ns(), &record);
		queue_add_untimed(&tracker->queues[0], tracker_ticket(record.cpu_begin_ns), &record,
				  NO_GPU_DEVICE_LOST);
	}
	tracker->is_lost = true;
}

void tracker_collect(struct vulkan_tracker *tracker)
{
	for (size_t i = 0; i < tracker->queue_count && !tracker->is_lost; i++) {
		if (!queue_collect(&tracker->queues[i]))
			tracker_check_result(tracker, VK_ERROR_DEVICE_LOST);
	}
}

uint32_t tracker_ticket(int64_t now_ns)
{
	KEEP_ERRNO;
	return channel_ticket(now_ns);
}

uint32_t tracker_lock_if_recorded(struct vulkan_tracker *tracker, int64_t now_ns)
{
	uint32_t ticket = tracker_ticket(now_ns);
	if (!ticket && !tracker->is_recorded)
		return 0;

	tracker_lock(tracker);
	if (ticket && !tracker->is_recorded)
		frames_restart(&tracker->frames);
	if (tracker->is_recorded != (ticket != 0))
		tracker->is_recorded = ticket;
	if (ticket) {
		tracker_collect(tracker);
		return ticket;
	}
	/* What is in flight belongs to a recording that has ended, and must not reach the next. */
	abandon_work(tracker, NO_GPU_ENDED);
	tracker_unlock(tracker);
	return 0;
}
