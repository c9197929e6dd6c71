/* The functions that the layer puts in place of the driver's. No draw is among them. */
#ifndef PROBES_APP_VULKAN_HOOKS_HOOKS_H
#define PROBES_APP_VULKAN_HOOKS_HOOKS_H

#include "probes/app/vulkan/tracker.h"

struct vulkan_hook {
	const char *name;
	PFN_vkVoidFunction function;
};

/* Declares a hook, after its return type. Android's 32-bit Vulkan has a calling convention. */
#define HOOK(name) VKAPI_ATTR VKAPI_CALL hook_##name

/* The conditional has the compiler check the hook's type. */
#define HOOK_ENTRY(name) { "vk" #name, (PFN_vkVoidFunction)(1 ? hook_##name : (PFN_vk##name)0) },

/* Gives a macro that defines a hook both names of a function that began in a KHR extension. */
#define WITH_KHR(define, name, ...) define(name, __VA_ARGS__) define(name##KHR, __VA_ARGS__)

/* Each ends with an empty entry. */
extern const struct vulkan_hook vulkan_submit_hooks[], vulkan_frame_hooks[], vulkan_object_hooks[],
	vulkan_command_hooks[], vulkan_label_hooks[], vulkan_lavapipe_hooks[];

#endif
