#include "probes/app/vulkan/abilities.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "probes/app/transport/channel.h"

#define MAX_TIME_DOMAINS 16

struct physical_device {
	const struct vulkan_instance_functions *next;
	VkPhysicalDevice handle;
	VkPhysicalDeviceProperties properties;
	/* NULL on a plain 1.0 instance, which allows none of the extensions that we add. */
	PFN_vkGetPhysicalDeviceProperties2 get_properties2;
	VkExtensionProperties *extensions;
	uint32_t extension_count;
};

static void list_extensions(struct physical_device *physical)
{
	PFN_vkEnumerateDeviceExtensionProperties list =
		physical->next->EnumerateDeviceExtensionProperties;
	uint32_t count = 0;
	if (list(physical->handle, NULL, &count, NULL) < 0 || count == 0)
		return;
	physical->extensions = calloc(count, sizeof(*physical->extensions));
	if (physical->extensions && list(physical->handle, NULL, &count, physical->extensions) >= 0)
		physical->extension_count = count;
}

static bool offers(const struct physical_device *physical, const char *extension)
{
	if (!physical->get_properties2 || !physical->extensions)
		return false;
	for (uint32_t i = 0; i < physical->extension_count; i++) {
		if (strcmp(physical->extensions[i].extensionName, extension) == 0)
			return true;
	}
	return false;
}

static void describe(struct vulkan_device *device, const struct physical_device *physical)
{
	VkPhysicalDeviceDriverProperties driver = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES
	};
	VkPhysicalDeviceProperties2 all = { .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
					    .pNext = &driver };
	if (offers(physical, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME))
		physical->get_properties2(physical->handle, &all);

	/* Vendors pack this number in ways of their own, so their text is preferred. */
	uint32_t version = physical->properties.driverVersion;
	if (!driver.driverInfo[0])
		snprintf(driver.driverInfo, sizeof(driver.driverInfo), "%u.%u.%u", version >> 22,
			 VK_API_VERSION_MINOR(version), VK_API_VERSION_PATCH(version));
	snprintf(device->driver, sizeof(device->driver), "%.30s%s%.64s", driver.driverName,
		 driver.driverName[0] ? " " : "", driver.driverInfo);
	snprintf(device->renderer, sizeof(device->renderer), "%.95s",
		 physical->properties.deviceName);
	device->is_lavapipe = strncmp(device->renderer, "llvmpipe", strlen("llvmpipe")) == 0;
	device->is_old_lavapipe = device->is_lavapipe && strcmp(driver.driverInfo, "Mesa 24") < 0;
}

/* Returns why none of the device's work is timed, if that is so. */
static enum no_gpu check_device(const struct vulkan_device *device, const VkDeviceCreateInfo *info)
{
	const VkDeviceGroupDeviceCreateInfo *group = vulkan_find_in_chain(
		info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
	if (no_gpu_is_requested())
		return NO_GPU_TURNED_OFF;
	if (group && group->physicalDeviceCount > 1)
		return NO_GPU_UNTIMED_WORK;
	return device->tick_ns > 0 ? NO_GPU_NONE : NO_GPU_QUEUE;
}

static void read_families(struct vulkan_device *device, const struct physical_device *physical,
			  enum no_gpu no_gpu)
{
	VkQueueFamilyProperties families[VULKAN_MAX_FAMILIES] = { 0 };
	physical->next->GetPhysicalDeviceQueueFamilyProperties(
		physical->handle, &(uint32_t){ VULKAN_MAX_FAMILIES }, families);
	for (size_t i = 0; i < VULKAN_MAX_FAMILIES; i++) {
		uint32_t bits = MIN(families[i].timestampValidBits, 64);
		device->families[i] = (struct vulkan_family){
			.no_gpu = no_gpu || bits ? no_gpu : NO_GPU_QUEUE,
			.stamp_bits = bits,
			.runs_shaders = families[i].queueFlags &
					(VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT),
		};
	}
}

static bool has_device_time_domain(const struct physical_device *physical)
{
	PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list =
		physical->next->GetPhysicalDeviceCalibrateableTimeDomainsEXT;
	VkTimeDomainEXT domains[MAX_TIME_DOMAINS];
	uint32_t count = MAX_TIME_DOMAINS;
	if (!list || list(physical->handle, &count, domains) < 0)
		return false;
	for (uint32_t i = 0; i < count; i++) {
		if (domains[i] == VK_TIME_DOMAIN_DEVICE_EXT)
			return true;
	}
	return false;
}

static void request_statistics(struct vulkan_device *device, const struct physical_device *physical,
			       struct vulkan_request *request)
{
	VkPhysicalDeviceFeatures offered;
	physical->next->GetPhysicalDeviceFeatures(physical->handle, &offered);
	/* Drawing with mesh shaders is not allowed while vertices are being counted. */
	if (!offered.pipelineStatisticsQuery ||
	    request_has_extension(request, "VK_EXT_mesh_shader") ||
	    request_has_extension(request, "VK_NV_mesh_shader"))
		return;
	VkPhysicalDeviceFeatures *features = request_edit_features(request);
	if (!features)
		return;
	device->app_may_use_statistics = features->pipelineStatisticsQuery;
	device->has_statistics = true;
	device->has_inherited_queries = offered.inheritedQueries;
	features->pipelineStatisticsQuery = VK_TRUE;
	features->inheritedQueries |= offered.inheritedQueries;
}

static bool needs_host_reset(const struct vulkan_device *device, const VkDeviceCreateInfo *info)
{
	for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
		struct vulkan_family family =
			vulkan_device_family(device, info->pQueueCreateInfos[i].queueFamilyIndex);
		if (!family.no_gpu && !family.runs_shaders)
			return true;
	}
	return false;
}

static void do_without_host_reset(struct vulkan_device *device)
{
	for (size_t i = 0; i < VULKAN_MAX_FAMILIES; i++) {
		if (!device->families[i].no_gpu && !device->families[i].runs_shaders)
			device->families[i].no_gpu = NO_GPU_QUEUE;
	}
}

static void request_features(struct vulkan_device *device, const struct physical_device *physical,
			     struct vulkan_request *request)
{
	const char *calibration = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME;
	device->can_calibrate = offers(physical, calibration) && has_device_time_domain(physical) &&
				request_add_extension(request, calibration);

	device->times_passes = channel_wants_passes();
	if (device->times_passes)
		request_statistics(device, physical, request);

	if (!needs_host_reset(device, &request->info) ||
	    !offers(physical, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME) ||
	    !request_add_host_reset(request))
		do_without_host_reset(device);
}

void abilities_request(struct vulkan_device *device, const struct vulkan_instance *instance,
		       VkPhysicalDevice handle, struct vulkan_request *request)
{
	const struct vulkan_instance_functions *next = &instance->next;
	struct physical_device physical = { .next = next, .handle = handle };
	next->GetPhysicalDeviceProperties(handle, &physical.properties);
	next->GetPhysicalDeviceMemoryProperties(handle, &device->memory);
	if (instance->has_properties2_extension)
		physical.get_properties2 = next->GetPhysicalDeviceProperties2KHR;
	else if (instance->is_1_1 && physical.properties.apiVersion >= VK_API_VERSION_1_1)
		physical.get_properties2 = next->GetPhysicalDeviceProperties2;
	list_extensions(&physical);

	device->origin = instance->is_under_gl ? FRAME_ORIGIN_UNDER_GL : FRAME_ORIGIN_LAYER;
	device->tick_ns = physical.properties.limits.timestampPeriod;
	describe(device, &physical);
	enum no_gpu no_gpu = check_device(device, &request->info);
	read_families(device, &physical, no_gpu);
	if (!no_gpu)
		request_features(device, &physical, request);
	free(physical.extensions);
}

void abilities_withdraw(struct vulkan_device *device)
{
	device->can_calibrate = device->has_statistics = device->has_inherited_queries = false;
	do_without_host_reset(device);
}
