/*
 * What a loader hands to a layer. Linux's and Android's agree on it, but declare it in different
 * headers, and an NDK need have neither.
 */
#ifndef PROBES_APP_VULKAN_LOADER_ABI_H
#define PROBES_APP_VULKAN_LOADER_ABI_H

#include "probes/app/vulkan/functions.h"

#define LOADER_FUNCTION_LINK 0

struct loader_link {
	struct loader_link *next;
	PFN_vkGetInstanceProcAddr find_instance_function;
	PFN_vkGetDeviceProcAddr find_device_function; /* only in a device's chain */
};

/* One of several in the pNext chain of an instance or a device that is being created. */
struct loader_create_info {
	VkStructureType type;
	const void *next;
	uint32_t function;
	struct loader_link *link; /* for other functions, a callback */
};

/* Linux only. */
struct loader_negotiation {
	uint32_t type;
	void *next;
	uint32_t version;
	PFN_vkGetInstanceProcAddr find_instance_function;
	PFN_vkGetDeviceProcAddr find_device_function;
	PFN_vkGetInstanceProcAddr find_physical_device_function;
};

#endif
