#ifndef PROBES_APP_VULKAN_INSTANCE_H
#define PROBES_APP_VULKAN_INSTANCE_H

#include <stdbool.h>

#include "probes/app/vulkan/functions.h"

struct vulkan_instance {
	VkInstance handle;
	struct vulkan_instance_functions next;
	struct vulkan_registration *registration;
	bool is_1_1;
	bool has_properties2_extension;
	bool is_under_gl; /* made by zink or ANGLE */
};

#endif
