#include "tests/vulkan/scene.h"

#include <stdio.h>
#include <stdlib.h>

#include "tests/vulkan/triangle.vert.h"
#include "tests/vulkan/work.comp.h"
#include "tests/vulkan/work.frag.h"

#define FORMAT VK_FORMAT_R8G8B8A8_UNORM
#define USUAL_WINDOW_SIZE 500

void scene_check(VkResult result, const char *call)
{
	if (result >= 0)
		return;
	fprintf(stderr, "%s failed: %d\n", call, result);
	exit(EXIT_FAILURE);
}

static void create_device(struct scene *scene, bool has_windows, bool has_statistics)
{
	const char *const extensions[] = { "VK_EXT_debug_utils", "VK_KHR_surface",
					   "VK_EXT_headless_surface" };
	VkApplicationInfo *app =
		INFO(ApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3);
	CHECK(vkCreateInstance(INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO,
				    .pApplicationInfo = app,
				    .enabledExtensionCount = has_windows ? 3 : 1,
				    .ppEnabledExtensionNames = extensions),
			       NULL, &scene->instance));
	CHECK(vkEnumeratePhysicalDevices(scene->instance, &(uint32_t){ 1 }, &scene->physical));

	/* These are in read-only memory, where a layer that edits them in place would crash. */
	static const VkPhysicalDeviceFeatures2 features[2] = {
		{ .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2 },
		{ .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
		  .features.pipelineStatisticsQuery = VK_TRUE },
	};
	void *chain = INFO(PhysicalDeviceVulkan11Features, PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
			   .pNext = (void *)&features[has_statistics], .multiview = VK_TRUE);
	chain = INFO(PhysicalDeviceVulkan13Features, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
		     .pNext = chain, .synchronization2 = VK_TRUE, .dynamicRendering = VK_TRUE);
	VkDeviceQueueCreateInfo *queue = INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
					      .queueCount = 1, .pQueuePriorities = &(float){ 1 });
	CHECK(vkCreateDevice(scene->physical,
			     INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .pNext = chain,
				  .queueCreateInfoCount = 1, .pQueueCreateInfos = queue,
				  .enabledExtensionCount = has_windows,
				  .ppEnabledExtensionNames = &(const char *){ "VK_KHR_swapchain" }),
			     NULL, &scene->device));
	vkGetDeviceQueue(scene->device, 0, 0, &scene->queue);
}

static VkDeviceMemory allocate(const struct scene *scene, VkMemoryRequirements needs,
			       VkMemoryPropertyFlags flags)
{
	VkPhysicalDeviceMemoryProperties properties;
	vkGetPhysicalDeviceMemoryProperties(scene->physical, &properties);
	uint32_t type = 0;
	while (type + 1 < properties.memoryTypeCount &&
	       (!(needs.memoryTypeBits >> type & 1) ||
		(properties.memoryTypes[type].propertyFlags & flags) != flags))
		type++;
	VkDeviceMemory memory;
	CHECK(vkAllocateMemory(scene->device,
			       INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO,
				    .allocationSize = needs.size, .memoryTypeIndex = type),
			       NULL, &memory));
	return memory;
}

static void create_target(struct scene *scene)
{
	VkDevice device = scene->device;
	CHECK(vkCreateImage(device,
			    INFO(ImageCreateInfo, IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D,
				 .format = FORMAT, .extent = { SCENE_SIZE, SCENE_SIZE, 1 },
				 .mipLevels = 1, .arrayLayers = 2, .samples = 1,
				 .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT),
			    NULL, &scene->image));
	VkMemoryRequirements needs;
	vkGetImageMemoryRequirements(device, scene->image, &needs);
	scene->image_memory = allocate(scene, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
	CHECK(vkBindImageMemory(device, scene->image, scene->image_memory, 0));
	CHECK(vkCreateImageView(device,
				INFO(ImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO,
				     .image = scene->image, .viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
				     .format = FORMAT,
				     .subresourceRange = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 2 }),
				NULL, &scene->view));

	VkAttachmentDescription attachment = { .format = FORMAT,
					       .samples = 1,
					       .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
					       .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
					       .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
					       .finalLayout = VK_IMAGE_LAYOUT_GENERAL };
	VkSubpassDescription subpass = {
		.colorAttachmentCount = 1,
		.pColorAttachments = &(VkAttachmentReference){ 0, VK_IMAGE_LAYOUT_GENERAL },
	};
	CHECK(vkCreateRenderPass(device,
				 INFO(RenderPassCreateInfo, RENDER_PASS_CREATE_INFO,
				      .attachmentCount = 1, .pAttachments = &attachment,
				      .subpassCount = 1, .pSubpasses = &subpass),
				 NULL, &scene->render_pass));
	CHECK(vkCreateFramebuffer(device,
				  INFO(FramebufferCreateInfo, FRAMEBUFFER_CREATE_INFO,
				       .renderPass = scene->render_pass, .attachmentCount = 1,
				       .pAttachments = &scene->view, .width = SCENE_SIZE,
				       .height = SCENE_SIZE, .layers = 1),
				  NULL, &scene->framebuffer));
}

static void create_results(struct scene *scene)
{
	VkDevice device = scene->device;
	const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
	CHECK(vkCreateBuffer(device,
			     INFO(BufferCreateInfo, BUFFER_CREATE_INFO,
				  .size = sizeof(float) * SCENE_SIZE * SCENE_SIZE,
				  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT),
			     NULL, &scene->buffer));
	VkMemoryRequirements needs;
	vkGetBufferMemoryRequirements(device, scene->buffer, &needs);
	scene->buffer_memory = allocate(scene, needs,
					VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
						VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
	CHECK(vkBindBufferMemory(device, scene->buffer, scene->buffer_memory, 0));
	CHECK(vkMapMemory(device, scene->buffer_memory, 0, needs.size, 0,
			  (void **)&scene->results));

	VkDescriptorSetLayoutBinding binding = { 0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL };
	CHECK(vkCreateDescriptorSetLayout(device,
					  INFO(DescriptorSetLayoutCreateInfo,
					       DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
					       .pBindings = &binding),
					  NULL, &scene->set_layout));
	CHECK(vkCreateDescriptorPool(device,
				     INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
					  .maxSets = 1, .poolSizeCount = 1,
					  .pPoolSizes = &(VkDescriptorPoolSize){ type, 1 }),
				     NULL, &scene->set_pool));
	CHECK(vkAllocateDescriptorSets(device,
				       INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
					    .descriptorPool = scene->set_pool,
					    .descriptorSetCount = 1,
					    .pSetLayouts = &scene->set_layout),
				       &scene->set));
	VkDescriptorBufferInfo buffer = { scene->buffer, 0, VK_WHOLE_SIZE };
	vkUpdateDescriptorSets(device, 1,
			       INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = scene->set,
				    .descriptorCount = 1, .descriptorType = type,
				    .pBufferInfo = &buffer),
			       0, NULL);
	VkPushConstantRange steps = { VK_SHADER_STAGE_ALL, 0, sizeof(uint32_t) };
	CHECK(vkCreatePipelineLayout(device,
				     INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
					  .setLayoutCount = 1, .pSetLayouts = &scene->set_layout,
					  .pushConstantRangeCount = 1,
					  .pPushConstantRanges = &steps),
				     NULL, &scene->layout));
}

static VkPipelineShaderStageCreateInfo load_shader(VkDevice device, VkShaderStageFlagBits stage,
						   const uint32_t *code, size_t size)
{
	VkShaderModule module;
	CHECK(vkCreateShaderModule(device,
				   INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO,
					.codeSize = size, .pCode = code),
				   NULL, &module));
	return *INFO(PipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
		     .stage = stage, .module = module, .pName = "main");
}

VkPipeline scene_compile_compute(const struct scene *scene)
{
	VkPipelineShaderStageCreateInfo stage = load_shader(
		scene->device, VK_SHADER_STAGE_COMPUTE_BIT, work_comp, sizeof(work_comp));
	VkPipeline pipeline;
	CHECK(vkCreateComputePipelines(scene->device, VK_NULL_HANDLE, 1,
				       INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
					    .stage = stage, .layout = scene->layout),
				       NULL, &pipeline));
	vkDestroyShaderModule(scene->device, stage.module, NULL);
	return pipeline;
}

static VkPipeline compile_graphics(const struct scene *scene, VkRenderPass pass, uint32_t views)
{
	VkDevice device = scene->device;
	VkPipelineShaderStageCreateInfo stages[] = {
		load_shader(device, VK_SHADER_STAGE_VERTEX_BIT, triangle_vert,
			    sizeof(triangle_vert)),
		load_shader(device, VK_SHADER_STAGE_FRAGMENT_BIT, work_frag, sizeof(work_frag)),
	};
	VkGraphicsPipelineCreateInfo info = {
		.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
		.pNext = pass ? NULL
			      : INFO(PipelineRenderingCreateInfo, PIPELINE_RENDERING_CREATE_INFO,
				     .viewMask = views, .colorAttachmentCount = 1,
				     .pColorAttachmentFormats = &(VkFormat){ FORMAT }),
		.stageCount = 2,
		.pStages = stages,
		.pVertexInputState = INFO(PipelineVertexInputStateCreateInfo,
					  PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, .flags = 0),
		.pInputAssemblyState = INFO(PipelineInputAssemblyStateCreateInfo,
					    PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
					    .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
		.pViewportState = INFO(
			PipelineViewportStateCreateInfo, PIPELINE_VIEWPORT_STATE_CREATE_INFO,
			.viewportCount = 1,
			.pViewports = &(VkViewport){ 0, 0, 4 * SCENE_SIZE, 4 * SCENE_SIZE, 0, 1 },
			.scissorCount = 1,
			.pScissors = &(VkRect2D){ .extent = { SCENE_SIZE, SCENE_SIZE } }),
		.pRasterizationState =
			INFO(PipelineRasterizationStateCreateInfo,
			     PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1),
		.pMultisampleState =
			INFO(PipelineMultisampleStateCreateInfo,
			     PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = 1),
		.pColorBlendState =
			INFO(PipelineColorBlendStateCreateInfo,
			     PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1,
			     .pAttachments = &(
				     VkPipelineColorBlendAttachmentState){ .colorWriteMask = 15 }),
		.layout = scene->layout,
		.renderPass = pass,
	};
	VkPipeline pipeline;
	CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
	vkDestroyShaderModule(device, stages[0].module, NULL);
	vkDestroyShaderModule(device, stages[1].module, NULL);
	return pipeline;
}

void scene_init(struct scene *scene, bool has_windows, bool has_statistics)
{
	create_device(scene, has_windows, has_statistics);
	create_target(scene);
	create_results(scene);
	scene->classic = compile_graphics(scene, scene->render_pass, 0);
	scene->dynamic = compile_graphics(scene, VK_NULL_HANDLE, 0);
	scene->multiview = compile_graphics(scene, VK_NULL_HANDLE, 3);
	scene->compute = scene_compile_compute(scene);
}

void scene_finish(struct scene *scene)
{
	VkDevice device = scene->device;
	vkDestroyPipeline(device, scene->classic, NULL);
	vkDestroyPipeline(device, scene->dynamic, NULL);
	vkDestroyPipeline(device, scene->multiview, NULL);
	vkDestroyPipeline(device, scene->compute, NULL);
	vkDestroyPipelineLayout(device, scene->layout, NULL);
	vkDestroyDescriptorPool(device, scene->set_pool, NULL);
	vkDestroyDescriptorSetLayout(device, scene->set_layout, NULL);
	vkDestroyFramebuffer(device, scene->framebuffer, NULL);
	vkDestroyRenderPass(device, scene->render_pass, NULL);
	vkDestroyImageView(device, scene->view, NULL);
	vkDestroyImage(device, scene->image, NULL);
	vkDestroyBuffer(device, scene->buffer, NULL);
	vkFreeMemory(device, scene->image_memory, NULL);
	vkFreeMemory(device, scene->buffer_memory, NULL);
	vkDestroyDevice(device, NULL);
	vkDestroyInstance(scene->instance, NULL);
}

void scene_open_window(const struct scene *scene, struct scene_window *window)
{
	PFN_vkCreateHeadlessSurfaceEXT create_surface =
		(PFN_vkCreateHeadlessSurfaceEXT)vkGetInstanceProcAddr(scene->instance,
								      "vkCreateHeadlessSurfaceEXT");
	if (!window->surface)
		CHECK(create_surface(scene->instance,
				     INFO(HeadlessSurfaceCreateInfoEXT,
					  HEADLESS_SURFACE_CREATE_INFO_EXT, .flags = 0),
				     NULL, &window->surface));
	uint32_t size = window->size ? window->size : USUAL_WINDOW_SIZE;
	VkSwapchainKHR old = window->swapchain;
	CHECK(vkCreateSwapchainKHR(
		scene->device,
		INFO(SwapchainCreateInfoKHR, SWAPCHAIN_CREATE_INFO_KHR, .surface = window->surface,
		     .minImageCount = 2, .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
		     .imageExtent = { size, size }, .imageArrayLayers = 1,
		     .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
		     .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
		     .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
		     .presentMode = VK_PRESENT_MODE_FIFO_KHR, .oldSwapchain = old),
		NULL, &window->swapchain));
	if (old)
		vkDestroySwapchainKHR(scene->device, old, NULL);
	CHECK(vkGetSwapchainImagesKHR(scene->device, window->swapchain,
				      &(uint32_t){ SCENE_MAX_IMAGES }, window->images));
}

void scene_close_window(const struct scene *scene, struct scene_window *window)
{
	if (!window->surface)
		return;
	vkDestroySwapchainKHR(scene->device, window->swapchain, NULL);
	vkDestroySurfaceKHR(scene->instance, window->surface, NULL);
}
