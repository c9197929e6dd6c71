/* The functions of the next layer or the driver. Those that it lacks are NULL. */
#ifndef PROBES_APP_VULKAN_FUNCTIONS_H
#define PROBES_APP_VULKAN_FUNCTIONS_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#define VULKAN_INSTANCE_FUNCTIONS(X) \
	X(DestroyInstance) \
	X(EnumerateDeviceExtensionProperties) \
	X(GetPhysicalDeviceCalibrateableTimeDomainsEXT) \
	X(GetPhysicalDeviceFeatures) \
	X(GetPhysicalDeviceMemoryProperties) \
	X(GetPhysicalDeviceProperties) \
	X(GetPhysicalDeviceProperties2) \
	X(GetPhysicalDeviceProperties2KHR) \
	X(GetPhysicalDeviceQueueFamilyProperties)

/* Those that the layer calls for work of its own, and does not hook. */
#define VULKAN_USED_FUNCTIONS(X) \
	X(AllocateMemory) \
	X(BindBufferMemory) \
	X(CmdCopyBuffer) \
	X(CmdCopyQueryPoolResults) \
	X(CmdEndQuery) \
	X(CmdPipelineBarrier) \
	X(CmdResetQueryPool) \
	X(CmdWriteTimestamp) \
	X(CreateBuffer) \
	X(CreateFence) \
	X(DestroyBuffer) \
	X(DestroyDevice) \
	X(DestroyFence) \
	X(DestroyQueryPool) \
	X(EndCommandBuffer) \
	X(FreeMemory) \
	X(GetBufferMemoryRequirements) \
	X(GetCalibratedTimestampsEXT) \
	X(GetDeviceQueue) \
	X(GetDeviceQueue2) \
	X(GetFenceStatus) \
	X(GetQueryPoolResults) \
	X(MapMemory) \
	X(ResetFences) \
	X(ResetQueryPoolEXT)

#define VULKAN_SUBMIT_HOOKS(X) \
	X(QueueSubmit) \
	X(QueueSubmit2) \
	X(QueueSubmit2KHR)

#define VULKAN_FRAME_HOOKS(X) \
	X(CreateSwapchainKHR) \
	X(DestroySwapchainKHR) \
	X(QueuePresentKHR) \
	X(AcquireNextImageKHR) \
	X(AcquireNextImage2KHR) \
	X(DeviceWaitIdle) \
	X(QueueWaitIdle) \
	X(WaitForFences) \
	X(WaitForPresentKHR) \
	X(WaitSemaphores) \
	X(WaitSemaphoresKHR) \
	X(CreateShaderModule) \
	X(CreateShadersEXT) \
	X(CreateComputePipelines) \
	X(CreateGraphicsPipelines) \
	X(CreateRayTracingPipelinesKHR)

/* The lists from here on are hooked only on a device whose passes are timed. */
#define VULKAN_OBJECT_HOOKS(X) \
	X(CreateCommandPool) \
	X(DestroyCommandPool) \
	X(AllocateCommandBuffers) \
	X(FreeCommandBuffers) \
	X(BeginCommandBuffer) \
	X(CreateQueryPool) \
	X(CreateRenderPass) \
	X(CreateRenderPass2) \
	X(CreateRenderPass2KHR) \
	X(DestroyRenderPass)

#define VULKAN_COMMAND_HOOKS(X) \
	X(CmdBeginRenderPass) \
	X(CmdBeginRenderPass2) \
	X(CmdBeginRenderPass2KHR) \
	X(CmdBeginRendering) \
	X(CmdBeginRenderingKHR) \
	X(CmdEndRenderPass) \
	X(CmdEndRenderPass2) \
	X(CmdEndRenderPass2KHR) \
	X(CmdEndRendering) \
	X(CmdEndRenderingKHR) \
	X(CmdEndRendering2EXT) \
	X(CmdEndRendering2KHR) \
	X(CmdDispatch) \
	X(CmdDispatchBase) \
	X(CmdDispatchBaseKHR) \
	X(CmdDispatchIndirect) \
	X(CmdExecuteCommands) \
	X(CmdBeginQuery) \
	X(CmdBeginQueryIndexedEXT) \
	X(CmdDebugMarkerBeginEXT) \
	X(CmdDebugMarkerEndEXT)

#define VULKAN_LABEL_HOOKS(X) \
	X(CmdBeginDebugUtilsLabelEXT) \
	X(CmdEndDebugUtilsLabelEXT)

#define VULKAN_LAVAPIPE_HOOKS(X) \
	X(CmdBindDescriptorSets) \
	X(CmdBindPipeline) \
	X(CmdPushConstants) \
	X(CmdPushDescriptorSetKHR) \
	X(CmdPushDescriptorSetWithTemplateKHR)

#define VULKAN_DEVICE_FUNCTIONS(X) \
	VULKAN_USED_FUNCTIONS(X) \
	VULKAN_SUBMIT_HOOKS(X) \
	VULKAN_FRAME_HOOKS(X) \
	VULKAN_OBJECT_HOOKS(X) \
	VULKAN_COMMAND_HOOKS(X) \
	VULKAN_LABEL_HOOKS(X) \
	VULKAN_LAVAPIPE_HOOKS(X)

/* Apps may call these though the headers that the layer is built with are too old for them. */
#ifndef VK_EXT_shader_object
typedef struct VkShaderCreateInfoEXT VkShaderCreateInfoEXT;
VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)
typedef VkResult(VKAPI_PTR *PFN_vkCreateShadersEXT)(VkDevice, uint32_t,
						    const VkShaderCreateInfoEXT *,
						    const VkAllocationCallbacks *, VkShaderEXT *);
#endif
#ifndef VK_EXT_fragment_density_map_offset
typedef struct VkRenderingEndInfoEXT VkRenderingEndInfoEXT;
typedef void(VKAPI_PTR *PFN_vkCmdEndRendering2EXT)(VkCommandBuffer, const VkRenderingEndInfoEXT *);
#endif
#ifndef VK_KHR_maintenance10
typedef PFN_vkCmdEndRendering2EXT PFN_vkCmdEndRendering2KHR;
#endif

#define VULKAN_FUNCTION_MEMBER(name) PFN_vk##name name;

struct vulkan_instance_functions {
	PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
	VULKAN_INSTANCE_FUNCTIONS(VULKAN_FUNCTION_MEMBER)
};

struct vulkan_device_functions {
	PFN_vkGetDeviceProcAddr GetDeviceProcAddr;
	VULKAN_DEVICE_FUNCTIONS(VULKAN_FUNCTION_MEMBER)
};

/* Returns the first structure of a type in a pNext chain, or NULL. */
static inline const void *vulkan_find_in_chain(const void *chain, VkStructureType type)
{
	const VkBaseInStructure *node = chain;
	while (node && node->sType != type)
		node = node->pNext;
	return node;
}

#endif
