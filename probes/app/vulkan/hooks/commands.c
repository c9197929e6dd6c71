/* The commands that begin, end or name a pass or a dispatch. */
#include "probes/app/vulkan/hooks/hooks.h"

#include <stdio.h>

/* The hooks' first step. `commands` is NULL for a buffer that is not measured. */
struct recorded_buffer {
	const struct vulkan_device *device;
	struct vulkan_objects *objects;
	struct vulkan_commands *commands;
};

static struct recorded_buffer look_up(VkCommandBuffer handle)
{
	struct vulkan_tracker *tracker = tracker_of(handle);
	return (struct recorded_buffer){ &tracker->device, tracker->objects,
					 objects_find_commands(tracker->objects, handle) };
}

static bool may_count(struct recorded_buffer buffer)
{
	return buffer.device->has_statistics && !buffer.objects->app_uses_statistics &&
	       buffer.commands->graphics != VULKAN_GRAPHICS_INPUTS;
}

static struct vulkan_pass_start describe_pass(struct recorded_buffer buffer, VkExtent2D size,
					      struct vulkan_pass_shape shape, bool has_secondaries)
{
	struct vulkan_pass_start start = { 0 };
	char colors[32] = "";
	if (shape.colors)
		snprintf(colors, sizeof(colors), " %u color", shape.colors);
	snprintf(start.name, sizeof(start.name), "Pass %ux%u%.17s%s", size.width, size.height,
		 colors,
		 !shape.has_depth ? ""
		 : shape.colors   ? " + depth"
				  : " depth");

	bool may_have_secondaries = has_secondaries || shape.has_subpasses;
	if (!may_count(buffer))
		start.counting = VULKAN_COUNT_NOTHING;
	else if (!may_have_secondaries && !shape.has_views)
		start.counting = VULKAN_COUNT_INSIDE;
	else if (!buffer.device->app_may_use_statistics &&
		 (!may_have_secondaries || buffer.device->has_inherited_queries))
		start.counting = VULKAN_COUNT_AROUND;
	return start;
}

static void begin_render_pass(struct recorded_buffer buffer, const VkRenderPassBeginInfo *info,
			      VkSubpassContents contents)
{
	/* A pass that there was no memory for is taken to be of the kind that allows the least. */
	const struct vulkan_pass_shape unknown = { .has_subpasses = true, .has_views = true };
	const struct vulkan_render_pass *pass =
		handle_map_find(&buffer.objects->render_passes, (uint64_t)info->renderPass);
	struct vulkan_pass_start start =
		describe_pass(buffer, info->renderArea.extent, pass ? pass->shape : unknown,
			      contents != VK_SUBPASS_CONTENTS_INLINE);
	commands_before_begin(buffer.commands, &start);
}

static bool is_used(const VkRenderingAttachmentInfo *attachment)
{
	return attachment && attachment->imageView;
}

static void begin_rendering(struct recorded_buffer buffer, const VkRenderingInfo *info)
{
	struct vulkan_pass_shape shape = {
		.has_depth = is_used(info->pDepthAttachment) || is_used(info->pStencilAttachment),
		.has_views = info->viewMask,
	};
	for (uint32_t i = 0; i < info->colorAttachmentCount; i++)
		shape.colors += is_used(&info->pColorAttachments[i]);
	struct vulkan_pass_start start =
		describe_pass(buffer, info->renderArea.extent, shape,
			      info->flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
	start.resumes = info->flags & VK_RENDERING_RESUMING_BIT;
	start.suspends = info->flags & VK_RENDERING_SUSPENDING_BIT;
	commands_before_begin(buffer.commands, &start);
}

/* `groups` is NULL for an indirect dispatch. Returns whether the dispatch is measured. */
static bool begin_dispatch(struct recorded_buffer buffer, const VkExtent3D *groups)
{
	/* Tile shading dispatches within a pass, and that is part of the pass. */
	if (!buffer.commands || buffer.commands->is_in_pass)
		return false;
	struct vulkan_pass_start start = {
		.name = "Dispatch indirect",
		.is_dispatch = true,
		.counting = may_count(buffer) ? VULKAN_COUNT_AROUND : VULKAN_COUNT_NOTHING,
	};
	if (groups)
		snprintf(start.name, sizeof(start.name), "Dispatch %ux%ux%u", groups->width,
			 groups->height, groups->depth);
	commands_before_begin(buffer.commands, &start);
	return true;
}

/* Each defines a hook whose first parameter is named `handle`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own. */
#define DEFINE_BEGIN(name, parameters, arguments, begin, ...) \
	static void HOOK(name) parameters \
	{ \
		struct recorded_buffer buffer = look_up(handle); \
		if (buffer.commands) \
			begin(buffer, __VA_ARGS__); \
		buffer.device->next.name arguments; \
		if (buffer.commands) \
			commands_after_begin(buffer.commands); \
	}

#define DEFINE_END(name, parameters, arguments) \
	static void HOOK(name) parameters \
	{ \
		struct recorded_buffer buffer = look_up(handle); \
		if (buffer.commands) \
			commands_before_end(buffer.commands); \
		buffer.device->next.name arguments; \
		if (buffer.commands) \
			commands_after_end(buffer.commands); \
	}

#define DEFINE_DISPATCH(name, parameters, arguments, groups) \
	static void HOOK(name) parameters \
	{ \
		struct recorded_buffer buffer = look_up(handle); \
		bool is_measured = begin_dispatch(buffer, groups); \
		buffer.device->next.name arguments; \
		if (is_measured) \
			commands_after_end(buffer.commands); \
	}

/* The loader may leave a label's function to layers, with no driver's behind them. */
#define DEFINE_NOTED(name, parameters, arguments, note) \
	static void HOOK(name) parameters \
	{ \
		struct recorded_buffer buffer = look_up(handle); \
		if (buffer.commands) \
			note; \
		if (buffer.device->next.name) \
			buffer.device->next.name arguments; \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_BEGIN(CmdBeginRenderPass,
	     (VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
	      VkSubpassContents contents),
	     (handle, info, contents), begin_render_pass, info, contents)
WITH_KHR(DEFINE_BEGIN, CmdBeginRenderPass2,
	 (VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
	  const VkSubpassBeginInfo *subpass),
	 (handle, info, subpass), begin_render_pass, info, subpass->contents)
WITH_KHR(DEFINE_BEGIN, CmdBeginRendering, (VkCommandBuffer handle, const VkRenderingInfo *info),
	 (handle, info), begin_rendering, info)

DEFINE_END(CmdEndRenderPass, (VkCommandBuffer handle), (handle))
WITH_KHR(DEFINE_END, CmdEndRenderPass2, (VkCommandBuffer handle, const VkSubpassEndInfo *info),
	 (handle, info))
WITH_KHR(DEFINE_END, CmdEndRendering, (VkCommandBuffer handle), (handle))
DEFINE_END(CmdEndRendering2EXT, (VkCommandBuffer handle, const VkRenderingEndInfoEXT *info),
	   (handle, info))
DEFINE_END(CmdEndRendering2KHR, (VkCommandBuffer handle, const VkRenderingEndInfoEXT *info),
	   (handle, info))

DEFINE_DISPATCH(CmdDispatch, (VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z),
		(handle, x, y, z), (&(VkExtent3D){ x, y, z }))
WITH_KHR(DEFINE_DISPATCH, CmdDispatchBase,
	 (VkCommandBuffer handle, uint32_t x0, uint32_t y0, uint32_t z0, uint32_t x, uint32_t y,
	  uint32_t z),
	 (handle, x0, y0, z0, x, y, z), (&(VkExtent3D){ x, y, z }))
DEFINE_DISPATCH(CmdDispatchIndirect, (VkCommandBuffer handle, VkBuffer source, VkDeviceSize offset),
		(handle, source, offset), NULL)

DEFINE_NOTED(CmdBeginDebugUtilsLabelEXT,
	     (VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label), (handle, label),
	     commands_push_label(buffer.commands, label->pLabelName))
DEFINE_NOTED(CmdDebugMarkerBeginEXT,
	     (VkCommandBuffer handle, const VkDebugMarkerMarkerInfoEXT *marker), (handle, marker),
	     commands_push_label(buffer.commands, marker->pMarkerName))
DEFINE_NOTED(CmdEndDebugUtilsLabelEXT, (VkCommandBuffer handle), (handle),
	     commands_pop_label(buffer.commands))
DEFINE_NOTED(CmdDebugMarkerEndEXT, (VkCommandBuffer handle), (handle),
	     commands_pop_label(buffer.commands))

/* The app may have made its first pool of statistics since the pass began. */
static void make_way_for_query(struct recorded_buffer buffer)
{
	if (buffer.objects->app_uses_statistics)
		commands_stop_counting(buffer.commands);
}

DEFINE_NOTED(CmdBeginQuery,
	     (VkCommandBuffer handle, VkQueryPool pool, uint32_t query, VkQueryControlFlags flags),
	     (handle, pool, query, flags), make_way_for_query(buffer))
DEFINE_NOTED(CmdBeginQueryIndexedEXT,
	     (VkCommandBuffer handle, VkQueryPool pool, uint32_t query, VkQueryControlFlags flags,
	      uint32_t index),
	     (handle, pool, query, flags, index), make_way_for_query(buffer))

static void HOOK(CmdExecuteCommands)(VkCommandBuffer handle, uint32_t count,
				     const VkCommandBuffer *secondaries)
{
	struct recorded_buffer buffer = look_up(handle);
	uint32_t done = 0;
	for (uint32_t i = 0; buffer.commands && i < count; i++) {
		const struct vulkan_commands *secondary =
			objects_find_commands(buffer.objects, secondaries[i]);
		if (!secondary)
			continue;
		/* The call is split, since results of those before may have to be saved here. */
		if (secondary->use_count && i > done) {
			buffer.device->next.CmdExecuteCommands(handle, i - done,
							       &secondaries[done]);
			done = i;
		}
		commands_add_secondary(buffer.commands, secondary);
	}
	buffer.device->next.CmdExecuteCommands(handle, count - done, &secondaries[done]);
}

const struct vulkan_hook vulkan_command_hooks[] = { VULKAN_COMMAND_HOOKS(HOOK_ENTRY){ 0 } };
const struct vulkan_hook vulkan_label_hooks[] = { VULKAN_LABEL_HOOKS(HOOK_ENTRY){ 0 } };
