/*
 * A Vulkan app whose frames are spelled out: app [OPTION=NUMBER]... [KIND:COST[:LABEL]]...
 *
 * The options are those of `struct options`. Each step draws COST triangles over the whole target,
 * or dispatches as many layers of it; `record_step` has the kinds. For each frame it prints the
 * nanoseconds from its submit to its fence, and those that it spent compiling.
 */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "tests/vulkan/scene.h"

#define MAX_BUFFERS 256
#define MAX_THREADS 8
#define BURST_FRAMES 500

#define OPTIONS(X) \
	X(frames) \
	X(steps)      /* of the shaders' loop */ \
	X(windows)    /* the second is presented in every tenth frame */ \
	X(pixels)     /* on a side of the first window */ \
	X(threads)    /* each draws all the frames */ \
	X(reuse)      /* records the command buffers only once */ \
	X(copies)     /* of the command buffers in one batch */ \
	X(submit2)    /* uses vkQueueSubmit2 */ \
	X(sleep_ms)   /* after each frame's work */ \
	X(compile_at) /* the frame that makes a pipeline, and a new swapchain */ \
	X(statistics) /* enables the feature */ \
	X(no_wait)    /* exits with its last frame in flight, and destroys nothing */ \
	X(bursts)     /* prints only the CPU time a frame, of bursts with pauses between */

#define MEMBER(name) uint32_t name;
static struct options {
	OPTIONS(MEMBER)
} options = { .frames = 1, .steps = 1, .threads = 1, .copies = 1 };

static struct scene scene;
static struct scene_window windows[2];
static char **steps;
static pthread_mutex_t queue_mutex = PTHREAD_MUTEX_INITIALIZER;

/* One thread's command buffers. */
struct drawer {
	VkCommandPool pool;
	VkCommandBuffer primaries[MAX_BUFFERS], secondaries[MAX_BUFFERS];
	uint32_t primary_count, secondary_count;
	VkCommandBuffer current;
	VkQueryPool statistics;
	VkFence fence;
};

static VkCommandBuffer begin_buffer(struct drawer *drawer,
				    const VkCommandBufferInheritanceInfo *inheritance)
{
	VkCommandBuffer buffer;
	CHECK(vkAllocateCommandBuffers(scene.device,
				       INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
					    .commandPool = drawer->pool,
					    .level = inheritance != NULL, .commandBufferCount = 1),
				       &buffer));
	VkCommandBufferUsageFlags flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
	if (inheritance && inheritance->renderPass)
		flags |= VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
	CHECK(vkBeginCommandBuffer(buffer, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO,
						.flags = flags, .pInheritanceInfo = inheritance)));
	if (inheritance)
		drawer->secondaries[drawer->secondary_count++] = buffer;
	else
		drawer->primaries[drawer->primary_count++] = drawer->current = buffer;
	return buffer;
}

static void record_barrier(VkCommandBuffer buffer, VkImage image, VkImageLayout layout)
{
	const VkAccessFlags all = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
	vkCmdPipelineBarrier(
		buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
		1, INFO(MemoryBarrier, MEMORY_BARRIER, .srcAccessMask = all, .dstAccessMask = all),
		0, NULL, image != VK_NULL_HANDLE,
		INFO(ImageMemoryBarrier, IMAGE_MEMORY_BARRIER, .srcAccessMask = all,
		     .dstAccessMask = all, .newLayout = layout, .image = image,
		     .subresourceRange = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0,
					   VK_REMAINING_ARRAY_LAYERS }));
}

static void record_draws(VkCommandBuffer buffer, VkPipeline pipeline, uint32_t cost)
{
	vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
	vkCmdPushConstants(buffer, scene.layout, VK_SHADER_STAGE_ALL, 0, 4, &options.steps);
	vkCmdDraw(buffer, 3, cost, 0, 0);
}

static void record_dispatch(VkCommandBuffer buffer, uint32_t cost)
{
	vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, scene.compute);
	vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, scene.layout, 0, 1,
				&scene.set, 0, NULL);
	vkCmdPushConstants(buffer, scene.layout, VK_SHADER_STAGE_ALL, 0, 4, &options.steps);
	vkCmdDispatch(buffer, SCENE_SIZE / 8, SCENE_SIZE / 8, cost);
}

static void begin_classic(VkCommandBuffer buffer, VkSubpassContents contents)
{
	vkCmdBeginRenderPass(buffer,
			     INFO(RenderPassBeginInfo, RENDER_PASS_BEGIN_INFO,
				  .renderPass = scene.render_pass, .framebuffer = scene.framebuffer,
				  .renderArea.extent = { SCENE_SIZE, SCENE_SIZE }),
			     contents);
}

static void record_dynamic(VkCommandBuffer buffer, VkRenderingFlags flags, uint32_t views,
			   uint32_t cost)
{
	VkRenderingAttachmentInfo *color =
		INFO(RenderingAttachmentInfo, RENDERING_ATTACHMENT_INFO, .imageView = scene.view,
		     .imageLayout = VK_IMAGE_LAYOUT_GENERAL);
	vkCmdBeginRendering(buffer, INFO(RenderingInfo, RENDERING_INFO, .flags = flags,
					 .renderArea.extent = { SCENE_SIZE, SCENE_SIZE },
					 .layerCount = 1, .viewMask = views,
					 .colorAttachmentCount = 1, .pColorAttachments = color));
	record_draws(buffer, views ? scene.multiview : scene.dynamic, cost);
	vkCmdEndRendering(buffer);
}

/* One pass in three parts, of which the last is in the next command buffer. */
static void record_suspended(struct drawer *drawer, uint32_t cost)
{
	const VkRenderingFlags suspends = VK_RENDERING_SUSPENDING_BIT;
	record_dynamic(drawer->current, suspends, 0, cost / 4);
	record_dynamic(drawer->current, VK_RENDERING_RESUMING_BIT | suspends, 0, cost / 4);
	CHECK(vkEndCommandBuffer(drawer->current));
	record_dynamic(begin_buffer(drawer, NULL), VK_RENDERING_RESUMING_BIT, 0, cost / 2);
}

static void record_pass_of_secondary(struct drawer *drawer, uint32_t cost)
{
	VkCommandBuffer inner = begin_buffer(drawer, INFO(CommandBufferInheritanceInfo,
							  COMMAND_BUFFER_INHERITANCE_INFO,
							  .renderPass = scene.render_pass));
	record_draws(inner, scene.classic, cost);
	CHECK(vkEndCommandBuffer(inner));
	begin_classic(drawer->current, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
	vkCmdExecuteCommands(drawer->current, 1, &inner);
	vkCmdEndRenderPass(drawer->current);
}

/* A secondary buffer with a dispatch and a whole pass, which runs three times. */
static void record_repeated(struct drawer *drawer, uint32_t cost)
{
	VkCommandBuffer inner =
		begin_buffer(drawer, INFO(CommandBufferInheritanceInfo,
					  COMMAND_BUFFER_INHERITANCE_INFO, .subpass = 0));
	record_barrier(inner, VK_NULL_HANDLE, 0);
	vkCmdBindPipeline(inner, VK_PIPELINE_BIND_POINT_GRAPHICS, scene.dynamic);
	record_dispatch(inner, cost);
	record_dynamic(inner, 0, 0, cost);
	CHECK(vkEndCommandBuffer(inner));
	vkCmdExecuteCommands(drawer->current, 2, (VkCommandBuffer[]){ inner, inner });
	vkCmdExecuteCommands(drawer->current, 1, &inner);
}

/* A pass with a query of the app's own, whose pool is made when the pass has already begun. */
static void record_counted(struct drawer *drawer, uint32_t cost)
{
	VkCommandBuffer reset = drawer->current;
	VkCommandBuffer buffer = begin_buffer(drawer, NULL);
	begin_classic(buffer, VK_SUBPASS_CONTENTS_INLINE);
	if (!drawer->statistics)
		CHECK(vkCreateQueryPool(
			scene.device,
			INFO(QueryPoolCreateInfo, QUERY_POOL_CREATE_INFO,
			     .queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS, .queryCount = 1,
			     .pipelineStatistics =
				     VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT),
			NULL, &drawer->statistics));
	vkCmdResetQueryPool(reset, drawer->statistics, 0, 1);
	CHECK(vkEndCommandBuffer(reset));
	vkCmdBeginQuery(buffer, drawer->statistics, 0, 0);
	record_draws(buffer, scene.classic, cost);
	vkCmdEndQuery(buffer, drawer->statistics, 0);
	vkCmdEndRenderPass(buffer);
}

static void record_step(struct drawer *drawer, const char *kind, uint32_t cost)
{
	switch (kind[0]) {
	case 'c':
		begin_classic(drawer->current, VK_SUBPASS_CONTENTS_INLINE);
		record_draws(drawer->current, scene.classic, cost);
		vkCmdEndRenderPass(drawer->current);
		break;
	case 'd':
		record_dynamic(drawer->current, 0, 0, cost);
		break;
	case 'm':
		record_dynamic(drawer->current, 0, 3, cost);
		break;
	case 'k': /* kernel */
		record_dispatch(drawer->current, cost);
		break;
	case 's':
		record_suspended(drawer, cost);
		break;
	case 'i': /* inherited */
		record_pass_of_secondary(drawer, cost);
		break;
	case 'r':
		record_repeated(drawer, cost);
		break;
	default:
		record_counted(drawer, cost);
	}
}

#define FIND(name) ((PFN_##name)vkGetInstanceProcAddr(scene.instance, #name))

static void record_frame(struct drawer *drawer, VkImage shown)
{
	PFN_vkCmdBeginDebugUtilsLabelEXT begin_label = FIND(vkCmdBeginDebugUtilsLabelEXT);
	PFN_vkCmdEndDebugUtilsLabelEXT end_label = FIND(vkCmdEndDebugUtilsLabelEXT);
	if (drawer->primary_count)
		vkFreeCommandBuffers(scene.device, drawer->pool, drawer->primary_count,
				     drawer->primaries);
	if (drawer->secondary_count)
		vkFreeCommandBuffers(scene.device, drawer->pool, drawer->secondary_count,
				     drawer->secondaries);
	drawer->primary_count = drawer->secondary_count = 0;

	record_barrier(begin_buffer(drawer, NULL), scene.image, VK_IMAGE_LAYOUT_GENERAL);
	for (char **step = steps; *step; step++) {
		char *label;
		uint32_t cost = (uint32_t)strtoul(strchr(*step, ':') + 1, &label, 10);
		if (*label)
			begin_label(drawer->current, INFO(DebugUtilsLabelEXT, DEBUG_UTILS_LABEL_EXT,
							  .pLabelName = label + 1));
		record_step(drawer, *step, cost);
		if (*label)
			end_label(drawer->current);
		record_barrier(drawer->current, VK_NULL_HANDLE, 0);
	}
	record_barrier(drawer->current, shown, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
	CHECK(vkEndCommandBuffer(drawer->current));
}

static void submit(struct drawer *drawer)
{
	VkCommandBuffer buffers[MAX_BUFFERS];
	VkCommandBufferSubmitInfo infos[MAX_BUFFERS];
	uint32_t count = MIN(drawer->primary_count * options.copies, MAX_BUFFERS);
	for (uint32_t i = 0; i < count; i++) {
		buffers[i] = drawer->primaries[i % drawer->primary_count];
		infos[i] = *INFO(CommandBufferSubmitInfo, COMMAND_BUFFER_SUBMIT_INFO,
				 .commandBuffer = buffers[i]);
	}
	pthread_mutex_lock(&queue_mutex);
	if (options.submit2)
		CHECK(vkQueueSubmit2(scene.queue, 1,
				     INFO(SubmitInfo2, SUBMIT_INFO_2,
					  .commandBufferInfoCount = count,
					  .pCommandBufferInfos = infos),
				     drawer->fence));
	else
		CHECK(vkQueueSubmit(scene.queue, 1,
				    INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = count,
					 .pCommandBuffers = buffers),
				    drawer->fence));
	pthread_mutex_unlock(&queue_mutex);
}

static void wait_for_fence(struct drawer *drawer)
{
	CHECK(vkWaitForFences(scene.device, 1, &drawer->fence, VK_TRUE, UINT64_MAX));
	CHECK(vkResetFences(scene.device, 1, &drawer->fence));
}

static int64_t compile(void)
{
	if (options.windows)
		scene_open_window(&scene, &windows[0]);
	int64_t begin_ns = clock_now_ns();
	VkPipeline pipeline = scene_compile_compute(&scene);
	int64_t compile_ns = clock_now_ns() - begin_ns;
	vkDestroyPipeline(scene.device, pipeline, NULL);
	return compile_ns;
}

static void draw_frame(struct drawer *drawer, struct scene_window *window, uint32_t frame)
{
	int64_t compile_ns = frame == options.compile_at ? compile() : 0;
	uint32_t image = 0;
	if (window) {
		CHECK(vkAcquireNextImageKHR(scene.device, window->swapchain, UINT64_MAX,
					    VK_NULL_HANDLE, drawer->fence, &image));
		if (options.bursts) /* the mock driver has no fences to wait for */
			CHECK(vkResetFences(scene.device, 1, &drawer->fence));
		else
			wait_for_fence(drawer);
	}
	if (!options.reuse || !drawer->primary_count)
		record_frame(drawer, window ? window->images[image] : VK_NULL_HANDLE);

	int64_t begin_ns = clock_now_ns();
	submit(drawer);
	if (!options.no_wait || frame < options.frames)
		wait_for_fence(drawer);
	if (!options.bursts)
		printf("%" PRId64 " %" PRId64 "\n", clock_now_ns() - begin_ns, compile_ns);
	if (options.sleep_ms)
		usleep(options.sleep_ms * 1000);
	if (window)
		CHECK(vkQueuePresentKHR(scene.queue,
					INFO(PresentInfoKHR, PRESENT_INFO_KHR, .swapchainCount = 1,
					     .pSwapchains = &window->swapchain,
					     .pImageIndices = &image)));
}

/* The pause lets the recorder keep up, so that no record takes the cheaper way of being dropped. */
static void end_burst(void)
{
	static int64_t begin_ns;
	int64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - begin_ns;
	printf("burst %.1f\n", (double)cpu_ns / BURST_FRAMES);
	usleep(50000);
	begin_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void *draw_frames(void *argument)
{
	struct drawer *drawer = argument;
	CHECK(vkCreateCommandPool(scene.device,
				  INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .flags = 0),
				  NULL, &drawer->pool));
	CHECK(vkCreateFence(scene.device, INFO(FenceCreateInfo, FENCE_CREATE_INFO, .flags = 0),
			    NULL, &drawer->fence));
	for (uint32_t frame = 1; frame <= options.frames; frame++) {
		draw_frame(drawer, options.windows ? &windows[0] : NULL, frame);
		if (options.windows > 1 && frame % 10 == 0)
			draw_frame(drawer, &windows[1], frame);
		if (options.bursts && frame % BURST_FRAMES == 0)
			end_burst();
	}
	if (options.no_wait)
		exit(EXIT_SUCCESS);

	uint64_t vertices;
	if (drawer->statistics) {
		CHECK(vkGetQueryPoolResults(scene.device, drawer->statistics, 0, 1, 8, &vertices, 8,
					    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
		printf("vertices %" PRIu64 "\n", vertices);
		vkDestroyQueryPool(scene.device, drawer->statistics, NULL);
	}
	vkDestroyFence(scene.device, drawer->fence, NULL);
	vkDestroyCommandPool(scene.device, drawer->pool, NULL);
	return NULL;
}

static void set_option(const char *word)
{
#define MATCH(name) \
	if (strncmp(word, #name "=", sizeof(#name)) == 0) { \
		options.name = (uint32_t)strtoul(word + sizeof(#name), NULL, 10); \
		return; \
	}
	OPTIONS(MATCH)
	fprintf(stderr, "unknown option %s\n", word);
	exit(EXIT_USAGE);
}

int main(int argc, char **argv)
{
	(void)argc;
	for (steps = argv + 1; *steps && !strchr(*steps, ':'); steps++)
		set_option(*steps);
	scene_init(&scene, options.windows, options.statistics);
	windows[0].size = options.pixels;
	for (size_t i = 0; i < MIN(options.windows, ARRAY_LEN(windows)); i++)
		scene_open_window(&scene, &windows[i]);

	static struct drawer drawers[MAX_THREADS];
	pthread_t threads[MAX_THREADS];
	size_t thread_count = MIN(options.threads, MAX_THREADS);
	for (size_t i = 1; i < thread_count; i++)
		pthread_create(&threads[i], NULL, draw_frames, &drawers[i]);
	draw_frames(&drawers[0]);
	for (size_t i = 1; i < thread_count; i++)
		pthread_join(threads[i], NULL);

	CHECK(vkDeviceWaitIdle(scene.device));
	printf("result %08x\n", scene.results[SCENE_SIZE * SCENE_SIZE - 1]);
	for (size_t i = 0; i < ARRAY_LEN(windows); i++)
		scene_close_window(&scene, &windows[i]);
	scene_finish(&scene);
	return EXIT_SUCCESS;
}
