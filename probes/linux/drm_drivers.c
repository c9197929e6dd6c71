#include "probes/linux/drm_drivers.h"

#include <string.h>

#include "probes/linux/drm_names.h"

#define RENDER NAME_RENDER_BUSY, .what = "the render engine"
#define COMPUTE NAME_COMPUTE_BUSY, .what = "the compute engines"
#define COPY NAME_COPY_BUSY, .what = "the copy engines"
#define VIDEO NAME_VIDEO_BUSY, .what = "the video engines"
#define VIDEO_ENHANCE NAME_VIDEO_ENHANCE_BUSY, .what = "the video processing engines"

/* clang-format off */
static const struct drm_driver drivers[] = {
	{ "amdgpu", DRM_HAS_VRAM | DRM_OMITS_IDLE_ENGINES, .engines = {
		{ "gfx", RENDER },
		{ "compute", NAME_COMPUTE_BUSY, "the compute engines, other than through ROCm",
		  .is_on_request = true },
		{ "dma", NAME_COPY_BUSY, "the copy engines, other than through ROCm",
		  .is_on_request = true },
		{ "dec", "Video decoder busy", "the video decoders", .is_on_request = true },
		{ "enc", "Video encoder busy", "the video encoders", .is_on_request = true },
		{ "enc_1", "UVD encoder busy", "an older chip's HEVC encoder", .is_on_request = true },
		{ "jpeg", "JPEG decoder busy", "the JPEG decoders", .is_on_request = true },
		{ "vpe", VIDEO_ENHANCE, .is_on_request = true } } },
	{ "i915", DRM_HAS_VRAM, {
		{ "render", RENDER, "rcs*" },
		{ "compute", COMPUTE, "ccs*" },
		{ "copy", COPY, "bcs*" },
		{ "video", VIDEO, "vcs*" },
		{ "video-enhance", VIDEO_ENHANCE, "vecs*" } },
	  { "engine" } },
	{ "xe", DRM_HAS_VRAM | DRM_READ_WAKES, {
		{ "rcs", RENDER, "rcs" },
		{ "ccs", COMPUTE, "ccs" },
		{ "bcs", COPY, "bcs" },
		{ "vcs", VIDEO, "vcs" },
		{ "vecs", VIDEO_ENHANCE, "vecs" } },
	  { "device/tile0/gt0/engines", "device/tile0/gt1/engines" } },
	{ "v3d", .engines = {
		{ "bin", "Binning queue busy", .what = "the binning queue" },
		{ "render", "Render queue busy", .what = "the render queue" },
		{ "tfu", "Texture formatting queue busy", .what = "the texture formatting queue" },
		{ "csd", "Compute queue busy", .what = "the compute queue" } } },
	{ "panfrost", .engines = {
		{ "fragment", "Fragment queue busy", .what = "the fragment queue" },
		{ "vertex-tiler", "Non-fragment queue busy",
		  .what = "the queue for vertex, tiling and compute work" } } },
	{ "panthor", .engines = { { .key = "panthor" } } },
	{ "msm", .engines = { { .key = "gpu" } } },
	{ .name = "etnaviv" },
	{ "nouveau", .flags = DRM_TELLS_NOTHING },
	{ "nvidia", .flags = DRM_TELLS_NOTHING },
	{ "lima", .flags = DRM_TELLS_NOTHING },
};
/* clang-format on */

const struct drm_driver *drm_driver_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(drivers); i++) {
		if (strcmp(name, drivers[i].name) == 0)
			return &drivers[i];
	}
	return NULL;
}

bool drm_lacks_engine(const struct drm_driver *driver, const struct drm_engine *engine,
		      const struct gpu_identity *identity)
{
	bool lists_any = false;
	for (size_t i = 0; i < ARRAY_LEN(driver->engine_folders); i++) {
		const char *card = identity->card_dir, *folder = driver->engine_folders[i];
		if (!folder || !card[0])
			break;
		if (root_find(NULL, 0, engine->glob, "%s/%s", card, folder) > 0)
			return false;
		lists_any |= root_find(NULL, 0, "*cs*", "%s/%s", card, folder) > 0;
	}
	return lists_any;
}
