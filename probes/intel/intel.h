/* The parts of the probe for i915 and xe. */
#ifndef PROBES_INTEL_INTEL_H
#define PROBES_INTEL_INTEL_H

#include <string.h>

#include "probes/gpu.h"

#define INTEL_MAX_GTS 4

/* A GT is a set of engines with its own clock and sleep state. False if there is no such GT. */
bool intel_find_gt(const struct gpu *gpu, unsigned gt, char *folder, size_t size);

void intel_attach_gts(struct gpu *gpu);
void intel_attach_oa(struct gpu *gpu);
void intel_attach_pmu(struct gpu *gpu);
void intel_attach_rapl(struct gpu *gpu);
void intel_attach_vram(struct gpu *gpu);

static inline bool intel_is_integrated(const struct gpu *gpu)
{
	return strcmp(gpu->identity.bus_id, "0000:00:02.0") == 0;
}

#endif
