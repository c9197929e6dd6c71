/* The Linux loader reads the rest from the manifest. */
#include "probes/app/vulkan/layer.h"

#include <vulkan/vk_layer.h>

#include "probes/app/transport/guest.h"

#define INTERFACE_VERSION 2

EXPORT VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
	if (pVersionStruct->loaderLayerInterfaceVersion < INTERFACE_VERSION)
		return VK_ERROR_INITIALIZATION_FAILED;
	pVersionStruct->loaderLayerInterfaceVersion = INTERFACE_VERSION;
	pVersionStruct->pfnGetInstanceProcAddr = vulkan_layer_instance_function;
	pVersionStruct->pfnGetDeviceProcAddr = vulkan_layer_device_function;
	pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
	return VK_SUCCESS;
}
