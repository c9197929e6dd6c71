/* A device with a target, pipelines that cost as much as they are told to, and windows. */
#ifndef TESTS_VULKAN_SCENE_H
#define TESTS_VULKAN_SCENE_H

#include <stdbool.h>
#include <vulkan/vulkan.h>

#define SCENE_SIZE 64
#define SCENE_MAX_IMAGES 16

#define CHECK(call) scene_check(call, #call)
#define INFO(name, type, ...) (&(Vk##name){ .sType = VK_STRUCTURE_TYPE_##type, __VA_ARGS__ })

struct scene_window {
	uint32_t size; /* of a side; 0 is vkcube's, which is enough for all of an overlay */
	VkSurfaceKHR surface;
	VkSwapchainKHR swapchain;
	VkImage images[SCENE_MAX_IMAGES];
};

struct scene {
	VkInstance instance;
	VkPhysicalDevice physical;
	VkDevice device;
	VkQueue queue;

	VkImage image; /* of two layers, for multiview */
	VkImageView view;
	VkBuffer buffer;
	VkDeviceMemory image_memory, buffer_memory;
	const uint32_t *results; /* of the dispatches */

	VkRenderPass render_pass;
	VkFramebuffer framebuffer;
	VkDescriptorSetLayout set_layout;
	VkDescriptorPool set_pool;
	VkDescriptorSet set;
	VkPipelineLayout layout;
	VkPipeline classic, dynamic, multiview, compute;
};

void scene_check(VkResult result, const char *call);

void scene_init(struct scene *scene, bool has_windows, bool has_statistics);
void scene_finish(struct scene *scene);

VkPipeline scene_compile_compute(const struct scene *scene);

/* Makes the window's swapchain, or replaces it. */
void scene_open_window(const struct scene *scene, struct scene_window *window);
void scene_close_window(const struct scene *scene, struct scene_window *window);

#endif
