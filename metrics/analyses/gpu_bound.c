/* The GPU's work set the frame rate. */
#include "metrics/analyses/wording.h"

static bool was_gpu_bound(const struct change *whole)
{
	return gpu_fills_frames(whole->after.of);
}

static void say_gpu_bound(struct finding *finding, const struct change *whole)
{
	finding_say(finding,
		    "was GPU-bound: GPU time took %s of every %s, and the GPU was %s busy.",
		    pretty_level(whole, GPU_TIME).text, pretty_level(whole, INTERVAL).text,
		    pretty_level(whole, BUSY).text);
	finding->advice =
		"Try a lower resolution: if the rate rises with it, cut the work per pixel.";
}

const struct analysis gpu_bound_analysis = {
	.kind = "gpu_bound",
	.headline = "the GPU as its limit",
	.of_steady_run = { was_gpu_bound, say_gpu_bound },
};
