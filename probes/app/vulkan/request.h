/* A VkDeviceCreateInfo that can be added to. The app's own may be read-only, and is left alone. */
#ifndef PROBES_APP_VULKAN_REQUEST_H
#define PROBES_APP_VULKAN_REQUEST_H

#include <stdbool.h>

#include "probes/app/vulkan/functions.h"

#define VULKAN_REQUEST_MAX_COPIES 64

struct vulkan_request {
	VkDeviceCreateInfo info;
	bool is_changed;
	const char **extensions;
	VkPhysicalDeviceFeatures features;
	VkPhysicalDeviceHostQueryResetFeatures host_reset;
	VkBaseOutStructure *copies[VULKAN_REQUEST_MAX_COPIES]; /* of the start of the chain */
	unsigned copy_count;
};

void request_init(struct vulkan_request *request, const VkDeviceCreateInfo *info);
void request_finish(struct vulkan_request *request);

bool request_has_extension(const struct vulkan_request *request, const char *name);

/* These fail without memory, or where a structure of unknown size would have to be copied. */
bool request_add_extension(struct vulkan_request *request, const char *name);
bool request_add_host_reset(struct vulkan_request *request);
VkPhysicalDeviceFeatures *request_edit_features(struct vulkan_request *request);

#endif
