/* Joins the loader's chains of instances and devices, and hands out the hooks. */
#include "probes/app/vulkan/layer.h"

#include <stdlib.h>
#include <string.h>

#include "probes/app/vulkan/abilities.h"
#include "probes/app/vulkan/hooks/hooks.h"
#include "probes/app/vulkan/loader_abi.h"

/* The loader has each layer take itself off this list, so the structure is writable. */
static struct loader_create_info *find_links(const void *chain, VkStructureType type)
{
	const struct loader_create_info *info = vulkan_find_in_chain(chain, type);
	while (info && info->function != LOADER_FUNCTION_LINK)
		info = vulkan_find_in_chain(info->next, type);
	return (struct loader_create_info *)info;
}

static void describe_instance(struct vulkan_instance *instance, const VkInstanceCreateInfo *info)
{
	const VkApplicationInfo *app = info->pApplicationInfo;
	const char *engine = app && app->pEngineName ? app->pEngineName : "";
	instance->is_1_1 = app && app->apiVersion >= VK_API_VERSION_1_1;
	instance->is_under_gl = strcmp(engine, "mesa zink") == 0 || strcmp(engine, "ANGLE") == 0;
	for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
		if (strcmp(info->ppEnabledExtensionNames[i],
			   VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME) == 0)
			instance->has_properties2_extension = true;
	}
}

static void forget_instance(struct vulkan_instance *instance)
{
	if (instance && instance->registration)
		registry_remove(instance->registration);
	free(instance);
}

static VkResult HOOK(CreateInstance)(const VkInstanceCreateInfo *info,
				     const VkAllocationCallbacks *allocator, VkInstance *handle)
{
	struct loader_create_info *links =
		find_links(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
	if (!links)
		return VK_ERROR_INITIALIZATION_FAILED;
	PFN_vkGetInstanceProcAddr find = links->link->find_instance_function;
	links->link = links->link->next;

	struct vulkan_instance *instance = calloc(1, sizeof(*instance));
	VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;
	if (instance)
		instance->registration = registry_reserve(instance);
	if (instance && instance->registration)
		result = ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(info, allocator,
										handle);
	if (result != VK_SUCCESS) {
		forget_instance(instance);
		return result;
	}

	instance->handle = *handle;
	instance->next.GetInstanceProcAddr = find;
#define LOAD(name) instance->next.name = (PFN_vk##name)find(*handle, "vk" #name);
	VULKAN_INSTANCE_FUNCTIONS(LOAD)
#undef LOAD
	describe_instance(instance, info);
	registry_publish(instance->registration, *handle);
	return result;
}

static void HOOK(DestroyInstance)(VkInstance handle, const VkAllocationCallbacks *allocator)
{
	if (!handle)
		return;
	struct vulkan_instance *instance = registry_find(handle);
	PFN_vkDestroyInstance destroy = instance->next.DestroyInstance;
	forget_instance(instance);
	destroy(handle, allocator);
}

static void load_device_functions(struct vulkan_device *device, PFN_vkGetDeviceProcAddr find,
				  const struct vulkan_instance *instance)
{
	device->next.GetDeviceProcAddr = find;
#define LOAD(name) device->next.name = (PFN_vk##name)find(device->handle, "vk" #name);
	VULKAN_DEVICE_FUNCTIONS(LOAD)
#undef LOAD
	/* Labels belong to an extension of the instance, and some loaders offer them only there. */
#define LOAD(name) \
	if (!device->next.name) \
		device->next.name = (PFN_vk##name)instance->next.GetInstanceProcAddr( \
			instance->handle, "vk" #name);
	VULKAN_LABEL_HOOKS(LOAD)
#undef LOAD
}

static VkResult HOOK(CreateDevice)(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
				   const VkAllocationCallbacks *allocator, VkDevice *handle)
{
	const struct vulkan_instance *instance = registry_find(physical);
	struct loader_create_info *links =
		find_links(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
	if (!instance || !links)
		return VK_ERROR_INITIALIZATION_FAILED;
	const struct loader_link link = *links->link;
	PFN_vkCreateDevice create =
		(PFN_vkCreateDevice)link.find_instance_function(instance->handle, "vkCreateDevice");
	struct vulkan_tracker *tracker = tracker_create(info);
	if (!tracker)
		return VK_ERROR_OUT_OF_HOST_MEMORY;

	links->link = link.next;
	struct vulkan_request request;
	request_init(&request, info);
	abilities_request(&tracker->device, instance, physical, &request);
	VkDevice given = *handle; /* the Linux loader passes its own device down in this */
	VkResult result = create(physical, &request.info, allocator, handle);
	if (result != VK_SUCCESS && request.is_changed) {
		abilities_withdraw(&tracker->device);
		links->link = link.next;
		*handle = given;
		result = create(physical, info, allocator, handle);
	}
	request_finish(&request);
	if (result != VK_SUCCESS) {
		tracker_destroy(tracker);
		return result;
	}

	tracker->device.handle = *handle;
	load_device_functions(&tracker->device, link.find_device_function, instance);
	tracker_start(tracker, info);
	return result;
}

static void HOOK(DestroyDevice)(VkDevice handle, const VkAllocationCallbacks *allocator)
{
	if (!handle)
		return;
	struct vulkan_tracker *tracker = tracker_of(handle);
	PFN_vkDestroyDevice destroy = tracker->device.next.DestroyDevice;
	tracker_destroy(tracker);
	destroy(handle, allocator);
}

static const struct vulkan_hook instance_hooks[] = {
	{ "vkGetInstanceProcAddr", (PFN_vkVoidFunction)vulkan_layer_instance_function },
	{ "vkGetDeviceProcAddr", (PFN_vkVoidFunction)vulkan_layer_device_function },
	{ "vkCreateInstance", (PFN_vkVoidFunction)hook_CreateInstance },
	{ "vkDestroyInstance", (PFN_vkVoidFunction)hook_DestroyInstance },
	{ "vkCreateDevice", (PFN_vkVoidFunction)hook_CreateDevice },
	{ 0 },
};

static const struct vulkan_hook device_hooks[] = {
	{ "vkGetDeviceProcAddr", (PFN_vkVoidFunction)vulkan_layer_device_function },
	{ "vkDestroyDevice", (PFN_vkVoidFunction)hook_DestroyDevice },
	{ 0 },
};

/* Returns `otherwise` for a name that is not in the table. */
static PFN_vkVoidFunction find_hook(const struct vulkan_hook *hook, const char *name,
				    PFN_vkVoidFunction otherwise)
{
	while (hook->name && strcmp(hook->name, name) != 0)
		hook++;
	return hook->name ? hook->function : otherwise;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vulkan_layer_instance_function(VkInstance handle,
									const char *name)
{
	PFN_vkVoidFunction hook = find_hook(instance_hooks, name, NULL);
	const struct vulkan_instance *instance = !hook && handle ? registry_find(handle) : NULL;
	if (!instance)
		return hook;
	PFN_vkVoidFunction next = instance->next.GetInstanceProcAddr(handle, name);
	return next ? find_hook(vulkan_label_hooks, name, next) : NULL;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vulkan_layer_device_function(VkDevice handle,
								      const char *name)
{
	const struct vulkan_tracker *tracker = handle ? tracker_of(handle) : NULL;
	PFN_vkVoidFunction function =
		tracker ? tracker->device.next.GetDeviceProcAddr(handle, name) : NULL;
	if (!function)
		return NULL;
	function = find_hook(device_hooks, name, function);
	function = find_hook(vulkan_submit_hooks, name, function);
	function = find_hook(vulkan_frame_hooks, name, function);
	if (!tracker->objects)
		return function;
	function = find_hook(vulkan_object_hooks, name, function);
	function = find_hook(vulkan_command_hooks, name, function);
	function = find_hook(vulkan_label_hooks, name, function);
	return tracker->device.is_old_lavapipe ? find_hook(vulkan_lavapipe_hooks, name, function)
					       : function;
}
