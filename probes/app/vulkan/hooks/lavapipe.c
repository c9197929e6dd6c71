/*
 * The lavapipe of Mesa 22 and 23 crashes when a query begins in a command buffer that has set
 * constants or descriptors for graphics, but has not yet bound a graphics pipeline. These hooks are
 * for that driver alone, so that no counting begins in that state.
 */
#include "probes/app/vulkan/hooks/hooks.h"

static const struct vulkan_device_functions *note_state(VkCommandBuffer handle, bool is_graphics,
							enum vulkan_graphics_state state)
{
	struct vulkan_tracker *tracker = tracker_of(handle);
	struct vulkan_commands *commands = objects_find_commands(tracker->objects, handle);
	if (commands && is_graphics && commands->graphics < state)
		commands->graphics = state;
	return &tracker->device.next;
}

static void HOOK(CmdBindPipeline)(VkCommandBuffer handle, VkPipelineBindPoint point,
				  VkPipeline pipeline)
{
	note_state(handle, point == VK_PIPELINE_BIND_POINT_GRAPHICS, VULKAN_GRAPHICS_PIPELINE)
		->CmdBindPipeline(handle, point, pipeline);
}

static void HOOK(CmdPushConstants)(VkCommandBuffer handle, VkPipelineLayout layout,
				   VkShaderStageFlags stages, uint32_t offset, uint32_t size,
				   const void *values)
{
	note_state(handle, stages & VK_SHADER_STAGE_ALL_GRAPHICS, VULKAN_GRAPHICS_INPUTS)
		->CmdPushConstants(handle, layout, stages, offset, size, values);
}

static void HOOK(CmdBindDescriptorSets)(VkCommandBuffer handle, VkPipelineBindPoint point,
					VkPipelineLayout layout, uint32_t first, uint32_t count,
					const VkDescriptorSet *sets, uint32_t offset_count,
					const uint32_t *offsets)
{
	note_state(handle, point == VK_PIPELINE_BIND_POINT_GRAPHICS, VULKAN_GRAPHICS_INPUTS)
		->CmdBindDescriptorSets(handle, point, layout, first, count, sets, offset_count,
					offsets);
}

static void HOOK(CmdPushDescriptorSetKHR)(VkCommandBuffer handle, VkPipelineBindPoint point,
					  VkPipelineLayout layout, uint32_t set, uint32_t count,
					  const VkWriteDescriptorSet *writes)
{
	note_state(handle, point == VK_PIPELINE_BIND_POINT_GRAPHICS, VULKAN_GRAPHICS_INPUTS)
		->CmdPushDescriptorSetKHR(handle, point, layout, set, count, writes);
}

static void HOOK(CmdPushDescriptorSetWithTemplateKHR)(VkCommandBuffer handle,
						      VkDescriptorUpdateTemplate update,
						      VkPipelineLayout layout, uint32_t set,
						      const void *data)
{
	note_state(handle, true, VULKAN_GRAPHICS_INPUTS)
		->CmdPushDescriptorSetWithTemplateKHR(handle, update, layout, set, data);
}

const struct vulkan_hook vulkan_lavapipe_hooks[] = { VULKAN_LAVAPIPE_HOOKS(HOOK_ENTRY){ 0 } };
