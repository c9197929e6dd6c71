/* Presents, and the calls whose time a frame reports: waits and compiles. */
#include "probes/app/vulkan/hooks/hooks.h"

#include "base/clock.h"
#include "probes/app/vulkan/tracker.h"

static VkResult HOOK(CreateSwapchainKHR)(VkDevice device, const VkSwapchainCreateInfoKHR *info,
					 const VkAllocationCallbacks *allocator,
					 VkSwapchainKHR *swapchain)
{
	struct vulkan_tracker *tracker = tracker_of(device);
	VkResult result =
		tracker->device.next.CreateSwapchainKHR(device, info, allocator, swapchain);
	if (result == VK_SUCCESS) {
		tracker_lock(tracker);
		frames_add_swapchain(&tracker->frames, info->surface, *swapchain);
		tracker_unlock(tracker);
	}
	return result;
}

static void HOOK(DestroySwapchainKHR)(VkDevice device, VkSwapchainKHR swapchain,
				      const VkAllocationCallbacks *allocator)
{
	struct vulkan_tracker *tracker = tracker_of(device);
	uint32_t ticket = tracker_ticket(clock_now_ns());
	tracker_lock(tracker);
	frames_remove_swapchain(&tracker->frames, ticket, swapchain);
	tracker_unlock(tracker);
	tracker->device.next.DestroySwapchainKHR(device, swapchain, allocator);
}

/* For a call that may have waited for the display. */
static void note_wait(struct vulkan_tracker *tracker, int64_t begin_ns, VkResult result)
{
	int64_t end_ns = clock_now_ns();
	tracker_lock(tracker);
	frames_add_wait(&tracker->frames, begin_ns, end_ns);
	tracker_check_result(tracker, result);
	tracker_unlock(tracker);
}

/* For a call that waited for the GPU, after which results are likely to be in. */
static void note_gpu_wait(struct vulkan_tracker *tracker, int64_t begin_ns, VkResult result)
{
	int64_t end_ns = clock_now_ns();
	tracker_lock(tracker);
	frames_add_wait(&tracker->frames, begin_ns, end_ns);
	if (result != VK_TIMEOUT)
		tracker_collect(tracker);
	tracker_check_result(tracker, result);
	tracker_unlock(tracker);
}

static void note_compile(struct vulkan_tracker *tracker, int64_t begin_ns, VkResult result)
{
	(void)result;
	int64_t end_ns = clock_now_ns();
	tracker_lock(tracker);
	frames_add_compile(&tracker->frames, begin_ns, end_ns);
	tracker_unlock(tracker);
}

static VkResult HOOK(QueuePresentKHR)(VkQueue queue, const VkPresentInfoKHR *info)
{
	struct vulkan_tracker *tracker = tracker_of(queue);
	int64_t begin_ns = clock_now_ns();
	uint32_t ticket = tracker_lock_if_recorded(tracker, begin_ns);
	if (!ticket)
		return tracker->device.next.QueuePresentKHR(queue, info);

	/* Windows that are presented together make one frame, which is the first one's. */
	if (info->swapchainCount > 0)
		frames_present(&tracker->frames, ticket, info->pSwapchains[0], begin_ns);
	tracker_unlock(tracker);
	VkResult result = tracker->device.next.QueuePresentKHR(queue, info);
	note_wait(tracker, begin_ns, result);
	return result;
}

/* Defines a hook that tells `note` when the call began. Its first parameter is named `handle`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own. */
#define DEFINE_TIMED(name, note, parameters, arguments) \
	static VkResult HOOK(name) parameters \
	{ \
		struct vulkan_tracker *tracker = tracker_of(handle); \
		if (!tracker->is_recorded) \
			return tracker->device.next.name arguments; \
		int64_t begin_ns = clock_now_ns(); \
		VkResult result = tracker->device.next.name arguments; \
		note(tracker, begin_ns, result); \
		return result; \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_TIMED(AcquireNextImageKHR, note_wait,
	     (VkDevice handle, VkSwapchainKHR swapchain, uint64_t timeout, VkSemaphore semaphore,
	      VkFence fence, uint32_t *index),
	     (handle, swapchain, timeout, semaphore, fence, index))
DEFINE_TIMED(AcquireNextImage2KHR, note_wait,
	     (VkDevice handle, const VkAcquireNextImageInfoKHR *info, uint32_t *index),
	     (handle, info, index))
DEFINE_TIMED(WaitForPresentKHR, note_wait,
	     (VkDevice handle, VkSwapchainKHR swapchain, uint64_t id, uint64_t timeout),
	     (handle, swapchain, id, timeout))

DEFINE_TIMED(DeviceWaitIdle, note_gpu_wait, (VkDevice handle), (handle))
DEFINE_TIMED(QueueWaitIdle, note_gpu_wait, (VkQueue handle), (handle))
DEFINE_TIMED(WaitForFences, note_gpu_wait,
	     (VkDevice handle, uint32_t count, const VkFence *fences, VkBool32 all,
	      uint64_t timeout),
	     (handle, count, fences, all, timeout))
DEFINE_TIMED(WaitSemaphores, note_gpu_wait,
	     (VkDevice handle, const VkSemaphoreWaitInfo *info, uint64_t timeout),
	     (handle, info, timeout))
DEFINE_TIMED(WaitSemaphoresKHR, note_gpu_wait,
	     (VkDevice handle, const VkSemaphoreWaitInfo *info, uint64_t timeout),
	     (handle, info, timeout))

DEFINE_TIMED(CreateShaderModule, note_compile,
	     (VkDevice handle, const VkShaderModuleCreateInfo *info,
	      const VkAllocationCallbacks *allocator, VkShaderModule *module),
	     (handle, info, allocator, module))
DEFINE_TIMED(CreateShadersEXT, note_compile,
	     (VkDevice handle, uint32_t count, const VkShaderCreateInfoEXT *infos,
	      const VkAllocationCallbacks *allocator, VkShaderEXT *shaders),
	     (handle, count, infos, allocator, shaders))
DEFINE_TIMED(CreateComputePipelines, note_compile,
	     (VkDevice handle, VkPipelineCache cache, uint32_t count,
	      const VkComputePipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
	      VkPipeline *pipelines),
	     (handle, cache, count, infos, allocator, pipelines))
DEFINE_TIMED(CreateGraphicsPipelines, note_compile,
	     (VkDevice handle, VkPipelineCache cache, uint32_t count,
	      const VkGraphicsPipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
	      VkPipeline *pipelines),
	     (handle, cache, count, infos, allocator, pipelines))
DEFINE_TIMED(CreateRayTracingPipelinesKHR, note_compile,
	     (VkDevice handle, VkDeferredOperationKHR operation, VkPipelineCache cache,
	      uint32_t count, const VkRayTracingPipelineCreateInfoKHR *infos,
	      const VkAllocationCallbacks *allocator, VkPipeline *pipelines),
	     (handle, operation, cache, count, infos, allocator, pipelines))

const struct vulkan_hook vulkan_frame_hooks[] = { VULKAN_FRAME_HOOKS(HOOK_ENTRY){ 0 } };
