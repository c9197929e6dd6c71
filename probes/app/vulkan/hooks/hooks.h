/* The functions that the layer puts in place of the driver's. No draw is among them. */
#ifndef PROBES_APP_VULKAN_HOOKS_HOOKS_H
#define PROBES_APP_VULKAN_HOOKS_HOOKS_H

#include "probes/app/vulkan/functions.h"

struct vulkan_hook {
	const char *name;
	PFN_vkVoidFunction function;
};

/* Declares a hook, after its return type. Android's 32-bit Vulkan has a calling convention. */
#define HOOK(name) VKAPI_ATTR VKAPI_CALL hook_##name

/* The conditional has the compiler check the hook's type. */
#define HOOK_ENTRY(name) { "vk" #name, (PFN_vkVoidFunction)(1 ? hook_##name : (PFN_vk##name)0) },

/* Each ends with an empty entry. */
extern const struct vulkan_hook vulkan_queue_hooks[];
extern const struct vulkan_hook vulkan_frame_hooks[];
extern const struct vulkan_hook vulkan_object_hooks[];
extern const struct vulkan_hook vulkan_command_hooks[];
extern const struct vulkan_hook vulkan_label_hooks[];
extern const struct vulkan_hook vulkan_lavapipe_hooks[];

#endif
