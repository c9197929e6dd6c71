/* What each platform's loader is given. */
#ifndef PROBES_APP_VULKAN_LAYER_H
#define PROBES_APP_VULKAN_LAYER_H

#include "probes/app/vulkan/functions.h"

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vulkan_layer_instance_function(VkInstance handle,
									const char *name);
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vulkan_layer_device_function(VkDevice handle,
								      const char *name);

#endif
