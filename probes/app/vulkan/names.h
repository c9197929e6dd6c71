/* The names by which loaders and gputap know the layer. manifest.json.in repeats them. */
#ifndef PROBES_APP_VULKAN_NAMES_H
#define PROBES_APP_VULKAN_NAMES_H

#define VULKAN_LAYER_NAME "VK_LAYER_GPUTAP_frames"

/* The Linux loader loads the layer if the first is 1, unless the second is set. */
#define VULKAN_LAYER_VARIABLE "GPUTAP_VULKAN"
#define VULKAN_LAYER_OFF_VARIABLE "GPUTAP_NO_VULKAN"

#endif
