#include "probes/app/vulkan/request.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "probes/app/vulkan/loader_abi.h"

#define FEATURES(type, name) \
	{ \
		VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, sizeof(VkPhysicalDevice##name) \
	}

/* What may come before the structure to be edited. Most apps put that one first. */
static const struct {
	VkStructureType type;
	size_t size;
} known_structures[] = {
	{ VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, sizeof(struct loader_create_info) },
	{ VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO,
	  sizeof(VkDeviceGroupDeviceCreateInfo) },
	FEATURES(FEATURES_2, Features2),
	FEATURES(VULKAN_1_1_FEATURES, Vulkan11Features),
	FEATURES(VULKAN_1_2_FEATURES, Vulkan12Features),
	FEATURES(VULKAN_1_3_FEATURES, Vulkan13Features),
	FEATURES(DYNAMIC_RENDERING_FEATURES, DynamicRenderingFeatures),
	FEATURES(HOST_QUERY_RESET_FEATURES, HostQueryResetFeatures),
	FEATURES(SYNCHRONIZATION_2_FEATURES, Synchronization2Features),
	FEATURES(TIMELINE_SEMAPHORE_FEATURES, TimelineSemaphoreFeatures),
};

void request_init(struct vulkan_request *request, const VkDeviceCreateInfo *info)
{
	*request = (struct vulkan_request){ .info = *info };
}

void request_finish(struct vulkan_request *request)
{
	free(request->extensions);
	for (unsigned i = 0; i < request->copy_count; i++)
		free(request->copies[i]);
}

bool request_has_extension(const struct vulkan_request *request, const char *name)
{
	for (uint32_t i = 0; i < request->info.enabledExtensionCount; i++) {
		if (strcmp(request->info.ppEnabledExtensionNames[i], name) == 0)
			return true;
	}
	return false;
}

bool request_add_extension(struct vulkan_request *request, const char *name)
{
	if (request_has_extension(request, name))
		return true;
	VkDeviceCreateInfo *info = &request->info;
	const char **names = calloc(info->enabledExtensionCount + 1, sizeof(*names));
	if (!names)
		return false;
	for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
		names[i] = info->ppEnabledExtensionNames[i];
	names[info->enabledExtensionCount++] = name;
	free(request->extensions);
	info->ppEnabledExtensionNames = request->extensions = names;
	request->is_changed = true;
	return true;
}

static void *copy_structure(const VkBaseOutStructure *structure)
{
	for (size_t i = 0; i < ARRAY_LEN(known_structures); i++) {
		if (known_structures[i].type != structure->sType)
			continue;
		void *copy = malloc(known_structures[i].size);
		return copy ? memcpy(copy, structure, known_structures[i].size) : NULL;
	}
	return NULL;
}

static void *first_uncopied(const struct vulkan_request *request)
{
	unsigned count = request->copy_count;
	return count ? request->copies[count - 1]->pNext : (void *)request->info.pNext;
}

static void link_after_copies(struct vulkan_request *request, void *structure)
{
	if (request->copy_count)
		request->copies[request->copy_count - 1]->pNext = structure;
	else
		request->info.pNext = structure;
}

/* Copies the chain as far as its structure of this type, which must exist, and returns that. */
static void *edit_structure(struct vulkan_request *request, VkStructureType type)
{
	for (unsigned i = 0; i < VULKAN_REQUEST_MAX_COPIES; i++) {
		if (i == request->copy_count) {
			VkBaseOutStructure *copy = copy_structure(first_uncopied(request));
			if (!copy)
				return NULL;
			link_after_copies(request, copy);
			request->copies[request->copy_count++] = copy;
		}
		if (request->copies[i]->sType == type)
			return request->copies[i];
	}
	return NULL;
}

VkPhysicalDeviceFeatures *request_edit_features(struct vulkan_request *request)
{
	VkDeviceCreateInfo *info = &request->info;
	request->is_changed = true;
	if (vulkan_find_in_chain(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2)) {
		VkPhysicalDeviceFeatures2 *features =
			edit_structure(request, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
		return features ? &features->features : NULL;
	}
	if (info->pEnabledFeatures)
		request->features = *info->pEnabledFeatures;
	info->pEnabledFeatures = &request->features;
	return &request->features;
}

/* Either of two structures enables the feature, and a chain may hold only one of them. */
static bool set_host_reset_feature(struct vulkan_request *request)
{
	const VkStructureType all_type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
	const VkStructureType own_type =
		VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES;
	const void *chain = request->info.pNext;

	const VkPhysicalDeviceVulkan12Features *all = vulkan_find_in_chain(chain, all_type);
	const VkPhysicalDeviceHostQueryResetFeatures *own = vulkan_find_in_chain(chain, own_type);
	if ((all && all->hostQueryReset) || (own && own->hostQueryReset))
		return true;
	if (all) {
		VkPhysicalDeviceVulkan12Features *copy = edit_structure(request, all_type);
		if (copy)
			copy->hostQueryReset = VK_TRUE;
		return copy;
	}
	if (own) {
		VkPhysicalDeviceHostQueryResetFeatures *copy = edit_structure(request, own_type);
		if (copy)
			copy->hostQueryReset = VK_TRUE;
		return copy;
	}
	request->host_reset =
		(VkPhysicalDeviceHostQueryResetFeatures){ own_type, first_uncopied(request),
							  VK_TRUE };
	link_after_copies(request, &request->host_reset);
	return true;
}

bool request_add_host_reset(struct vulkan_request *request)
{
	request->is_changed = true;
	return request_add_extension(request, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME) &&
	       set_host_reset_feature(request);
}
