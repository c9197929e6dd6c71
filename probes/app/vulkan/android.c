/* Android's loader has no manifests. It learns of a layer by calling these. */
#include "probes/app/vulkan/layer.h"

#include "probes/app/transport/guest.h"
#include "probes/app/vulkan/names.h"

#define ENTRY_POINT(type) EXPORT VKAPI_ATTR type VKAPI_CALL

ENTRY_POINT(VkResult) vkEnumerateInstanceLayerProperties(uint32_t *count, VkLayerProperties *layers)
{
	if (layers && *count == 0)
		return VK_INCOMPLETE;
	if (layers)
		*layers = (VkLayerProperties){ VULKAN_LAYER_NAME, VK_HEADER_VERSION_COMPLETE, 1,
					       "Frame and GPU times for gputap" };
	*count = 1;
	return VK_SUCCESS;
}

/* Without this, the layer would be left out of devices. */
ENTRY_POINT(VkResult)
vkEnumerateDeviceLayerProperties(VkPhysicalDevice device, uint32_t *count,
				 VkLayerProperties *layers)
{
	(void)device;
	return vkEnumerateInstanceLayerProperties(count, layers);
}

ENTRY_POINT(VkResult)
vkEnumerateInstanceExtensionProperties(const char *layer, uint32_t *count,
				       VkExtensionProperties *extensions)
{
	(void)layer, (void)extensions;
	*count = 0;
	return VK_SUCCESS;
}

ENTRY_POINT(VkResult)
vkEnumerateDeviceExtensionProperties(VkPhysicalDevice device, const char *layer, uint32_t *count,
				     VkExtensionProperties *extensions)
{
	(void)device;
	return vkEnumerateInstanceExtensionProperties(layer, count, extensions);
}

ENTRY_POINT(PFN_vkVoidFunction) vkGetInstanceProcAddr(VkInstance instance, const char *name)
{
	return vulkan_layer_instance_function(instance, name);
}

ENTRY_POINT(PFN_vkVoidFunction) vkGetDeviceProcAddr(VkDevice device, const char *name)
{
	return vulkan_layer_device_function(device, name);
}
