#include "cli/selftest/renderer.h"

#include <stdlib.h>
#include <string.h>

#include "probes/root.h"

static const char *const software[] = { "llvmpipe", "softpipe", "SwiftShader", "Software" };

/* For GPUs that have no DRM node, or whose node belongs to the display controller. */
static const struct {
	const char *driver;
	const char *in_renderer;
} families[] = {
	{ "kgsl", "Adreno" }, { "msm", "Adreno" },       { "msm", "FD" },
	{ "kbase", "Mali" },  { "kbase", "Immortalis" }, { "nvidia", "NVIDIA" },
	{ "nvgpu", "Tegra" },
};

void renderer_ask_for(struct load *load, const Gputap__Gpu *gpu)
{
	struct array nodes = { 0 };
	root_list(&nodes, "*", "/sys/class/drm");
	array_for_each(const struct root_entry, node, &nodes) {
		char bus_id[128];
		size_t length = strlen(load->nodes);
		if (root_link_name(bus_id, sizeof(bus_id), "/sys/class/drm/%s/device",
				   node->name) >= 0 &&
		    strcmp(bus_id, gpu->bus_id) == 0)
			format_into(load->nodes + length, sizeof(load->nodes) - length, "%s,",
				    node->name);
	}
	array_finish(&nodes);
}

static bool is_of_family(const char *renderer, const Gputap__Gpu *gpu)
{
	for (size_t i = 0; i < ARRAY_LEN(families); i++) {
		if (strcmp(gpu->driver, families[i].driver) == 0 &&
		    strstr(renderer, families[i].in_renderer))
			return true;
	}
	return false;
}

const char *renderer_mismatch(const struct load *load, const Gputap__Inventory *inventory,
			      const Gputap__Gpu *gpu)
{
	for (size_t i = 0; i < ARRAY_LEN(software); i++) {
		if (strstr(load->renderer, software[i]))
			return "GL draws on the CPU; the GPU needs its GL driver, "
			       "and you the right to open its render node";
	}
	if (load->device == LOAD_DEVICE_WANTED || (load->phone && inventory->n_gpus == 1))
		return NULL;
	if (!is_of_family(load->renderer, gpu))
		return load->device == LOAD_DEVICE_OTHER ? "GL draws on another GPU"
							 : "GL may be drawing on another GPU";
	for (size_t i = 0; i < inventory->n_gpus; i++) {
		if (inventory->gpus[i] != gpu && is_of_family(load->renderer, inventory->gpus[i]))
			return "EGL does not say which of the GPUs of this make it draws on";
	}
	return NULL;
}
