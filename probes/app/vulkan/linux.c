/* The Linux loader reads the rest from the manifest. */
#include "probes/app/vulkan/layer.h"

#include "probes/app/transport/guest.h"
#include "probes/app/vulkan/loader_abi.h"

#define INTERFACE_VERSION 2

EXPORT VkResult vkNegotiateLoaderLayerInterfaceVersion(struct loader_negotiation *negotiation)
{
	if (negotiation->version < INTERFACE_VERSION)
		return VK_ERROR_INITIALIZATION_FAILED;
	negotiation->version = INTERFACE_VERSION;
	negotiation->find_instance_function = vulkan_layer_instance_function;
	negotiation->find_device_function = vulkan_layer_device_function;
	negotiation->find_physical_device_function = NULL;
	return VK_SUCCESS;
}
