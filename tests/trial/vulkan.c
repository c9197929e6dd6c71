#include <string.h>

#include "tests/trial/renderer.h"
#include "tests/vulkan/scene.h"

/* With these, a layer takes SwiftShader about as long as one of GL's takes softpipe. */
#define SHADER_STEPS 80

static struct scene scene;
static struct scene_window window;
static VkCommandBuffer buffer;
static VkFence fence;

void renderer_init(void)
{
	scene_init(&scene, true, false);
	scene_open_window(&scene, &window);
	VkCommandPool pool;
	CHECK(vkCreateCommandPool(scene.device,
				  INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO,
				       .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT),
				  NULL, &pool));
	CHECK(vkAllocateCommandBuffers(scene.device,
				       INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
					    .commandPool = pool, .commandBufferCount = 1),
				       &buffer));
	CHECK(vkCreateFence(scene.device, INFO(FenceCreateInfo, FENCE_CREATE_INFO, .flags = 0),
			    NULL, &fence));
}

static void wait_for_fence(void)
{
	CHECK(vkWaitForFences(scene.device, 1, &fence, VK_TRUE, UINT64_MAX));
	CHECK(vkResetFences(scene.device, 1, &fence));
}

static void set_layout(VkImage image, VkImageLayout layout)
{
	const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
	vkCmdPipelineBarrier(buffer, all, all, 0, 0, NULL, 0, NULL, 1,
			     INFO(ImageMemoryBarrier, IMAGE_MEMORY_BARRIER, .newLayout = layout,
				  .image = image,
				  .subresourceRange = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1 }));
}

static void record(unsigned layers, VkImage shown)
{
	CHECK(vkBeginCommandBuffer(
		buffer, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .flags = 0)));
	set_layout(scene.image, VK_IMAGE_LAYOUT_GENERAL);
	VkRenderPassBeginInfo *pass = INFO(
		RenderPassBeginInfo, RENDER_PASS_BEGIN_INFO, .framebuffer = scene.framebuffer,
		.renderPass = scene.render_pass, .renderArea.extent = { SCENE_SIZE, SCENE_SIZE });
	vkCmdBeginRenderPass(buffer, pass, VK_SUBPASS_CONTENTS_INLINE);
	vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_GRAPHICS, scene.classic);
	vkCmdPushConstants(buffer, scene.layout, VK_SHADER_STAGE_ALL, 0, sizeof(uint32_t),
			   &(uint32_t){ SHADER_STEPS });
	vkCmdDraw(buffer, 3, layers, 0, 0);
	vkCmdEndRenderPass(buffer);
	set_layout(shown, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
	CHECK(vkEndCommandBuffer(buffer));
}

void renderer_draw(unsigned layers)
{
	uint32_t image;
	CHECK(vkAcquireNextImageKHR(scene.device, window.swapchain, UINT64_MAX, VK_NULL_HANDLE,
				    fence, &image));
	wait_for_fence();
	record(layers, window.images[image]);
	CHECK(vkQueueSubmit(
		scene.queue, 1,
		INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &buffer),
		fence));
	wait_for_fence();
	CHECK(vkQueuePresentKHR(scene.queue,
				INFO(PresentInfoKHR, PRESENT_INFO_KHR, .pImageIndices = &image,
				     .swapchainCount = 1, .pSwapchains = &window.swapchain)));
}

void renderer_compile_shader(void)
{
	vkDestroyPipeline(scene.device, scene_compile_compute(&scene), NULL);
}

void renderer_leak(void)
{
	VkDeviceMemory memory;
	void *bytes;
	CHECK(vkAllocateMemory(scene.device,
			       INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO,
				    .allocationSize = RENDERER_LEAK_BYTES),
			       NULL, &memory));
	CHECK(vkMapMemory(scene.device, memory, 0, RENDERER_LEAK_BYTES, 0, &bytes));
	memset(bytes, 1, RENDERER_LEAK_BYTES);
}
