/* Hands each call of vkQueueSubmit or vkQueueSubmit2 to the driver, with its batches timed. */
#include "probes/app/vulkan/hooks/hooks.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

#define STACK_BYTES 2048

struct vulkan_submit {
	VkQueue queue;
	uint32_t count;
	const void *infos; /* VkSubmitInfo2 if there is a submit2, and else VkSubmitInfo */
	VkFence fence;
	PFN_vkQueueSubmit2 submit2;
};

/* The command buffers of one batch, in either form. */
struct buffer_list {
	bool is_submit2;
	uint32_t count;
	union {
		const void *items;
		VkCommandBuffer *handles;
		VkCommandBufferSubmitInfo *infos;
	};
};

/* A copy of the app's call, with the layer's command buffers among its own. */
struct timed_call {
	struct vulkan_submit submit;
	struct vulkan_batch *batches;
	const struct vulkan_commands **unread; /* of the batch being copied; they have passes */
	size_t unread_count;
	void *heap;
	_Alignas(max_align_t) char stack[STACK_BYTES];
};

static struct buffer_list get_buffers(const struct vulkan_submit *submit, uint32_t batch)
{
	if (submit->submit2) {
		const VkSubmitInfo2 *info = (const VkSubmitInfo2 *)submit->infos + batch;
		return (struct buffer_list){ true, info->commandBufferInfoCount,
					     .items = info->pCommandBufferInfos };
	}
	const VkSubmitInfo *info = (const VkSubmitInfo *)submit->infos + batch;
	return (struct buffer_list){ false, info->commandBufferCount,
				     .items = info->pCommandBuffers };
}

static void set_buffers(void *infos, uint32_t batch, struct buffer_list list)
{
	if (list.is_submit2) {
		VkSubmitInfo2 *info = (VkSubmitInfo2 *)infos + batch;
		info->commandBufferInfoCount = list.count;
		info->pCommandBufferInfos = list.infos;
	} else {
		VkSubmitInfo *info = (VkSubmitInfo *)infos + batch;
		info->commandBufferCount = list.count;
		info->pCommandBuffers = list.handles;
	}
}

static void append_own(struct buffer_list *list, VkCommandBuffer handle)
{
	if (list->is_submit2)
		list->infos[list->count++] = (VkCommandBufferSubmitInfo){
			.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
			.commandBuffer = handle,
		};
	else
		list->handles[list->count++] = handle;
}

static void append_app_buffer(struct buffer_list *list, struct buffer_list from, uint32_t index)
{
	if (list->is_submit2)
		list->infos[list->count++] = from.infos[index];
	else
		list->handles[list->count++] = from.handles[index];
}

/* Protected work may write no queries, and a device group would need a mask for each buffer. */
static bool can_be_timed(const struct vulkan_submit *submit, uint32_t batch)
{
	if (submit->submit2)
		return !(((const VkSubmitInfo2 *)submit->infos)[batch].flags &
			 VK_SUBMIT_PROTECTED_BIT);
	const void *chain = ((const VkSubmitInfo *)submit->infos)[batch].pNext;
	const VkProtectedSubmitInfo *protection =
		vulkan_find_in_chain(chain, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
	return !(protection && protection->protectedSubmit) &&
	       !vulkan_find_in_chain(chain, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
}

static void read_back(struct timed_call *call, struct vulkan_queue *queue,
		      struct vulkan_batch *batch, struct buffer_list *list)
{
	VkCommandBuffer readback =
		call->unread_count
			? queue_add_readback(queue, batch, call->unread, call->unread_count)
			: NULL;
	if (readback)
		append_own(list, readback);
	call->unread_count = 0;
}

static bool must_read_before(const struct timed_call *call, const struct vulkan_commands *commands)
{
	for (size_t i = 0; i < call->unread_count; i++) {
		if (commands_share_queries(commands, call->unread[i]))
			return true;
	}
	return false;
}

static void wrap_batch(struct timed_call *call, struct vulkan_objects *objects,
		       struct vulkan_queue *queue, struct vulkan_batch *batch,
		       struct buffer_list apps, struct buffer_list *list)
{
	bool is_suspended = false;
	append_own(list, batch->begin);
	for (uint32_t i = 0; i < apps.count; i++) {
		const struct vulkan_commands *commands = objects_find_commands(
			objects, apps.is_submit2 ? apps.infos[i].commandBuffer : apps.handles[i]);
		if (commands && commands->use_count) {
			if (!is_suspended && must_read_before(call, commands))
				read_back(call, queue, batch, list);
			call->unread[call->unread_count++] = commands;
		}
		if (commands && commands->has_passes)
			is_suspended = commands->is_suspended;
		append_app_buffer(list, apps, i);
	}
	append_own(list, batch->end);
	read_back(call, queue, batch, list);
}

/* On failure, some batches may have been taken. */
static enum no_gpu wrap_call(struct timed_call *call, struct vulkan_objects *objects,
			     struct vulkan_queue *queue, const struct vulkan_submit *submit,
			     size_t buffer_count)
{
	/* Each batch gains two buffers, and each of the app's buffers at most one readback. */
	size_t item_size =
		submit->submit2 ? sizeof(VkCommandBufferSubmitInfo) : sizeof(VkCommandBuffer);
	size_t infos_size =
		submit->count * (submit->submit2 ? sizeof(VkSubmitInfo2) : sizeof(VkSubmitInfo));
	size_t items_size = 2 * (submit->count + buffer_count) * item_size;
	size_t size = infos_size + items_size + buffer_count * sizeof(void *);
	char *memory = size <= sizeof(call->stack) ? call->stack : (call->heap = malloc(size));
	if (!memory)
		return NO_GPU_BUSY;
	char *items = memory + infos_size;
	call->unread = (void *)(items + items_size);
	call->unread_count = 0;
	call->submit = *submit;
	call->submit.infos = memcpy(memory, submit->infos, infos_size);

	struct vulkan_batch **end = &call->batches;
	for (uint32_t i = 0; i < submit->count; i++) {
		struct buffer_list apps = get_buffers(submit, i);
		if (apps.count == 0)
			continue;
		if (!can_be_timed(submit, i))
			return NO_GPU_UNTIMED_WORK;
		struct vulkan_batch *batch = *end = queue_take_batch(queue);
		if (!batch)
			return NO_GPU_BUSY;
		end = &batch->next;

		struct buffer_list list = { apps.is_submit2, 0, .items = items };
		wrap_batch(call, objects, queue, batch, apps, &list);
		set_buffers(memory, i, list);
		items += list.count * item_size;
		call->submit.fence = batch->fence;
	}
	return NO_GPU_NONE;
}

static VkResult call_driver(const struct vulkan_device *device, const struct vulkan_submit *submit)
{
	if (submit->submit2)
		return submit->submit2(submit->queue, submit->count, submit->infos, submit->fence);
	return device->next.QueueSubmit(submit->queue, submit->count, submit->infos, submit->fence);
}

/*
 * A call takes one fence, so the app's follows in an empty one. In this order, the results are in
 * by the time that the app's wait ends, even if it then exits or sleeps.
 */
static VkResult submit_apps_fence(const struct vulkan_device *device,
				  const struct vulkan_submit *submit)
{
	VkResult result = device->next.QueueSubmit(submit->queue, 0, NULL, submit->fence);
	/* Any other error would tell the app that its work was not submitted. */
	return result == VK_SUCCESS ? result : VK_ERROR_DEVICE_LOST;
}

static struct vulkan_queue *find_queue(struct vulkan_tracker *tracker, VkQueue handle)
{
	for (size_t i = 0; i < tracker->queue_count; i++) {
		if (tracker->queues[i].handle == handle)
			return &tracker->queues[i];
	}
	return NULL;
}

static VkResult submit_timed(const struct vulkan_submit *submit)
{
	struct vulkan_tracker *tracker = tracker_of(submit->queue);
	const struct vulkan_device *device = &tracker->device;
	int64_t begin_ns = clock_now_ns();
	uint32_t ticket = tracker_lock_if_recorded(tracker, begin_ns);
	if (!ticket)
		return call_driver(device, submit);

	size_t buffer_count = 0;
	for (uint32_t i = 0; i < submit->count; i++)
		buffer_count += get_buffers(submit, i).count;
	struct vulkan_queue *queue = find_queue(tracker, submit->queue);
	if (!queue || buffer_count == 0) {
		tracker_unlock(tracker);
		return call_driver(device, submit);
	}

	struct timed_call call;
	call.batches = call.heap = NULL;
	enum no_gpu no_gpu = tracker->is_lost ? NO_GPU_DEVICE_LOST : queue->family.no_gpu;
	if (!no_gpu)
		no_gpu = wrap_call(&call, tracker->objects, queue, submit, buffer_count);
	tracker_unlock(tracker);

	VkResult result = call_driver(device, no_gpu ? submit : &call.submit);
	bool is_timed = !no_gpu && result == VK_SUCCESS;
	if (is_timed && submit->fence)
		result = submit_apps_fence(device, submit);
	free(call.heap);
	struct frame_record record;
	queue_describe_call(queue, begin_ns, &record);

	tracker_lock(tracker);
	if (is_timed)
		queue_add_batches(queue, call.batches, ticket, &record);
	else
		queue_give_back_batches(queue, call.batches);
	/* The first loss is written by tracker_check_result. */
	if (no_gpu && (result == VK_SUCCESS || tracker->is_lost))
		queue_add_untimed(queue, ticket, &record, no_gpu);
	tracker_check_result(tracker, result);
	tracker_unlock(tracker);
	return result;
}

static VkResult HOOK(QueueSubmit)(VkQueue queue, uint32_t count, const VkSubmitInfo *infos,
				  VkFence fence)
{
	return submit_timed(&(struct vulkan_submit){ queue, count, infos, fence, NULL });
}

#define DEFINE_SUBMIT2(name) \
	static VkResult HOOK(name)(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos, \
				   VkFence fence) \
	{ \
		PFN_vkQueueSubmit2 next = tracker_of(queue)->device.next.name; \
		return submit_timed(&(struct vulkan_submit){ queue, count, infos, fence, next }); \
	}

DEFINE_SUBMIT2(QueueSubmit2)
DEFINE_SUBMIT2(QueueSubmit2KHR)

const struct vulkan_hook vulkan_submit_hooks[] = { VULKAN_SUBMIT_HOOKS(HOOK_ENTRY){ 0 } };
