/* The parts of the amdgpu probe. */
#ifndef PROBES_AMD_AMDGPU_H
#define PROBES_AMD_AMDGPU_H

#include <errno.h>

#include "base/clock.h"
#include "probes/gpu.h"

#define AMDGPU_FIRMWARE_PERIOD_NS (25 * NS_PER_MS)
#define AMDGPU_BUSY_DESCRIPTION \
	"Share of time in which the GPU had work, as the firmware averages it."
#define AMDGPU_IS_BUSY "the driver is busy"

/* Versions of the graphics core. */
#define GFX(major, minor) ((major)*100 + (minor))
#define GFX_UNKNOWN 0

int64_t amdgpu_gfx_version(const struct gpu_identity *identity);

/* The driver gives these errors while the GPU sleeps or resets. */
static inline bool amdgpu_is_temporary(ssize_t error)
{
	return error == -EBUSY || error == -EPERM;
}

/* Without a usable gpu_busy_percent, busy time is left to gpu_metrics or to the clients. */
void amdgpu_attach_busy(struct gpu *gpu);

/* Adds what gpu_metrics has and the GPU still lacks. */
void amdgpu_attach_metrics(struct gpu *gpu);

/* Adds the activity of the graphics pipeline's blocks, none of it by default. */
void amdgpu_attach_grbm(struct gpu *gpu);

#endif
