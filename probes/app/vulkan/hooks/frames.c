/* Presents, and the calls whose time a frame reports: waits and compiles. */
#include "probes/app/vulkan/hooks/hooks.h"

#include "base/clock.h"
#include "probes/app/signature.h"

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

enum call_kind {
	WAIT_FOR_DISPLAY,
	WAIT_FOR_GPU, /* after which results are likely to be in */
	COMPILE,
};

static void note_call(struct vulkan_tracker *tracker, enum call_kind call, int64_t begin_ns,
		      VkResult result)
{
	int64_t end_ns = clock_now_ns();
	tracker_lock(tracker);
	if (call == COMPILE)
		frames_add_compile(&tracker->frames, begin_ns, end_ns);
	else
		frames_add_wait(&tracker->frames, begin_ns, end_ns);
	if (call == WAIT_FOR_GPU && result != VK_TIMEOUT)
		tracker_collect(tracker);
	tracker_check_result(tracker, result);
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
	note_call(tracker, WAIT_FOR_DISPLAY, begin_ns, result);
	return result;
}

#define DEFINE_TIMED(name, call, ...) \
	static VkResult HOOK(name)(PARAMETERS(__VA_ARGS__)) \
	{ \
		struct vulkan_tracker *tracker = tracker_of(FIRST_ARGUMENT(__VA_ARGS__)); \
		int64_t begin_ns = tracker->is_recorded ? clock_now_ns() : 0; \
		VkResult result = tracker->device.next.name(ARGUMENTS(__VA_ARGS__)); \
		if (begin_ns) \
			note_call(tracker, call, begin_ns, result); \
		return result; \
	}

DEFINE_TIMED(AcquireNextImageKHR, WAIT_FOR_DISPLAY, 6, VkDevice, VkSwapchainKHR, uint64_t,
	     VkSemaphore, VkFence, uint32_t *)
DEFINE_TIMED(AcquireNextImage2KHR, WAIT_FOR_DISPLAY, 3, VkDevice, const VkAcquireNextImageInfoKHR *,
	     uint32_t *)
DEFINE_TIMED(WaitForPresentKHR, WAIT_FOR_DISPLAY, 4, VkDevice, VkSwapchainKHR, uint64_t, uint64_t)

DEFINE_TIMED(DeviceWaitIdle, WAIT_FOR_GPU, 1, VkDevice)
DEFINE_TIMED(QueueWaitIdle, WAIT_FOR_GPU, 1, VkQueue)
DEFINE_TIMED(WaitForFences, WAIT_FOR_GPU, 5, VkDevice, uint32_t, const VkFence *, VkBool32,
	     uint64_t)
WITH_KHR(DEFINE_TIMED, WaitSemaphores, WAIT_FOR_GPU, 3, VkDevice, const VkSemaphoreWaitInfo *,
	 uint64_t)

DEFINE_TIMED(CreateShaderModule, COMPILE, 4, VkDevice, const VkShaderModuleCreateInfo *,
	     const VkAllocationCallbacks *, VkShaderModule *)
DEFINE_TIMED(CreateShadersEXT, COMPILE, 5, VkDevice, uint32_t, const VkShaderCreateInfoEXT *,
	     const VkAllocationCallbacks *, VkShaderEXT *)
DEFINE_TIMED(CreateComputePipelines, COMPILE, 6, VkDevice, VkPipelineCache, uint32_t,
	     const VkComputePipelineCreateInfo *, const VkAllocationCallbacks *, VkPipeline *)
DEFINE_TIMED(CreateGraphicsPipelines, COMPILE, 6, VkDevice, VkPipelineCache, uint32_t,
	     const VkGraphicsPipelineCreateInfo *, const VkAllocationCallbacks *, VkPipeline *)
DEFINE_TIMED(CreateRayTracingPipelinesKHR, COMPILE, 7, VkDevice, VkDeferredOperationKHR,
	     VkPipelineCache, uint32_t, const VkRayTracingPipelineCreateInfoKHR *,
	     const VkAllocationCallbacks *, VkPipeline *)

const struct vulkan_hook vulkan_frame_hooks[] = { VULKAN_FRAME_HOOKS(HOOK_ENTRY){ 0 } };
