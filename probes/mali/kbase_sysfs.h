/* What chip makers add to Arm's driver in sysfs and procfs. None of it wakes the GPU. */
#ifndef PROBES_MALI_KBASE_SYSFS_H
#define PROBES_MALI_KBASE_SYSFS_H

#include "probes/gpu.h"

/*
 * Clock, cap and load on Pixel, Exynos and MediaTek. Rockchip and others use devfreq. Returns
 * whether the load is in a file that cannot be read.
 */
bool kbase_add_governor(struct gpu *gpu);

void kbase_add_memory(struct gpu *gpu);

#endif
