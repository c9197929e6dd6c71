/* An object is forgotten before it is destroyed, after which another thread may get its handle. */
#include "probes/app/vulkan/hooks/hooks.h"

#include <stdlib.h>

static VkResult HOOK(CreateCommandPool)(VkDevice device, const VkCommandPoolCreateInfo *info,
					const VkAllocationCallbacks *allocator, VkCommandPool *pool)
{
	struct vulkan_tracker *tracker = tracker_of(device);
	VkResult result = tracker->device.next.CreateCommandPool(device, info, allocator, pool);
	if (result == VK_SUCCESS)
		objects_add_pool(tracker->objects, *pool, info);
	return result;
}

static void HOOK(DestroyCommandPool)(VkDevice device, VkCommandPool pool,
				     const VkAllocationCallbacks *allocator)
{
	struct vulkan_tracker *tracker = tracker_of(device);
	objects_remove_pool(tracker->objects, pool);
	tracker->device.next.DestroyCommandPool(device, pool, allocator);
}

static VkResult HOOK(AllocateCommandBuffers)(VkDevice device,
					     const VkCommandBufferAllocateInfo *info,
					     VkCommandBuffer *buffers)
{
	struct vulkan_tracker *tracker = tracker_of(device);
	VkResult result = tracker->device.next.AllocateCommandBuffers(device, info, buffers);
	for (uint32_t i = 0; result == VK_SUCCESS && i < info->commandBufferCount; i++)
		objects_add_buffer(tracker->objects, buffers[i], info);
	return result;
}

static void HOOK(FreeCommandBuffers)(VkDevice device, VkCommandPool pool, uint32_t count,
				     const VkCommandBuffer *buffers)
{
	struct vulkan_tracker *tracker = tracker_of(device);
	for (uint32_t i = 0; i < count; i++)
		objects_remove_buffer(tracker->objects, buffers[i]);
	tracker->device.next.FreeCommandBuffers(device, pool, count, buffers);
}

/* Resets need no hook, since a buffer must be begun again before it can be used. */
static VkResult HOOK(BeginCommandBuffer)(VkCommandBuffer buffer,
					 const VkCommandBufferBeginInfo *info)
{
	struct vulkan_tracker *tracker = tracker_of(buffer);
	struct vulkan_commands *commands = objects_find_commands(tracker->objects, buffer);
	bool is_in_pass = commands && commands->is_secondary &&
			  (info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT);
	if (commands)
		commands_reset(commands, is_in_pass);
	if (!is_in_pass || !tracker->device.has_inherited_queries)
		return tracker->device.next.BeginCommandBuffer(buffer, info);

	VkCommandBufferInheritanceInfo inheritance = *info->pInheritanceInfo;
	inheritance.pipelineStatistics |= VULKAN_DRAW_STATISTICS;
	VkCommandBufferBeginInfo counted = *info;
	counted.pInheritanceInfo = &inheritance;
	return tracker->device.next.BeginCommandBuffer(buffer, &counted);
}

/* Many apps enable the feature and never use it, so only a pool makes the layer give way. */
static VkResult HOOK(CreateQueryPool)(VkDevice device, const VkQueryPoolCreateInfo *info,
				      const VkAllocationCallbacks *allocator, VkQueryPool *pool)
{
	struct vulkan_tracker *tracker = tracker_of(device);
	if (info->queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS)
		tracker->objects->app_uses_statistics = true;
	return tracker->device.next.CreateQueryPool(device, info, allocator, pool);
}

static bool has_views(const VkRenderPassCreateInfo *info)
{
	const VkRenderPassMultiviewCreateInfo *views = vulkan_find_in_chain(
		info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
	return views && views->subpassCount && views->pViewMasks[0];
}

static void add_attachment(struct vulkan_pass_shape *shape, VkFormat format)
{
	if (format >= VK_FORMAT_D16_UNORM && format <= VK_FORMAT_D32_SFLOAT_S8_UINT)
		shape->has_depth = true;
	else
		shape->colors++;
}

/* The two versions of `info` differ in their types, and in where they name the views. */
#define DEFINE_CREATE_RENDER_PASS(name, info_type, is_multiview) \
	static VkResult HOOK(name)(VkDevice device, const info_type *info, \
				   const VkAllocationCallbacks *allocator, VkRenderPass *handle) \
	{ \
		struct vulkan_tracker *tracker = tracker_of(device); \
		VkResult result = tracker->device.next.name(device, info, allocator, handle); \
		struct vulkan_render_pass *pass = \
			result == VK_SUCCESS ? calloc(1, sizeof(*pass)) : NULL; \
		if (!pass) \
			return result; \
		pass->shape.has_subpasses = info->subpassCount > 1; \
		pass->shape.has_views = (is_multiview); \
		for (uint32_t i = 0; i < info->attachmentCount; i++) \
			add_attachment(&pass->shape, info->pAttachments[i].format); \
		handle_map_add(&tracker->objects->render_passes, &pass->entry, (uint64_t)*handle); \
		return result; \
	}

DEFINE_CREATE_RENDER_PASS(CreateRenderPass, VkRenderPassCreateInfo, has_views(info))
WITH_KHR(DEFINE_CREATE_RENDER_PASS, CreateRenderPass2, VkRenderPassCreateInfo2,
	 info->pSubpasses[0].viewMask)

static void HOOK(DestroyRenderPass)(VkDevice device, VkRenderPass pass,
				    const VkAllocationCallbacks *allocator)
{
	struct vulkan_tracker *tracker = tracker_of(device);
	free(handle_map_remove(&tracker->objects->render_passes, (uint64_t)pass));
	tracker->device.next.DestroyRenderPass(device, pass, allocator);
}

const struct vulkan_hook vulkan_object_hooks[] = { VULKAN_OBJECT_HOOKS(HOOK_ENTRY){ 0 } };
