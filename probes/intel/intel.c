#include "probes/intel/intel.h"

#include "probes/probe.h"

static void attach(struct gpu *gpu)
{
	if ((!gpu_has_driver(gpu, "i915") && !gpu_has_driver(gpu, "xe")) ||
	    !gpu->identity.card_dir[0])
		return;
	intel_attach_gts(gpu);
	intel_attach_pmu(gpu);
	intel_attach_rapl(gpu);
	intel_attach_vram(gpu);
	intel_attach_oa(gpu);
}

const struct probe intel_probe = { .attach = attach };
