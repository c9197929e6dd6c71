/* Finds out what a device can measure, and asks for the features that this takes. */
#ifndef PROBES_APP_VULKAN_ABILITIES_H
#define PROBES_APP_VULKAN_ABILITIES_H

#include "probes/app/vulkan/device.h"
#include "probes/app/vulkan/request.h"

struct vulkan_instance {
	VkInstance handle;
	struct vulkan_instance_functions next;
	struct vulkan_registration *registration;
	bool is_1_1;
	bool has_properties2_extension;
	bool is_under_gl; /* made by zink or ANGLE */
};

/* Fills in `device`, but for its handle and functions, and adds to the app's request. */
void abilities_request(struct vulkan_device *device, const struct vulkan_instance *instance,
		       VkPhysicalDevice handle, struct vulkan_request *request);

/* For a device that was made from the app's own request after all. */
void abilities_withdraw(struct vulkan_device *device);

#endif
