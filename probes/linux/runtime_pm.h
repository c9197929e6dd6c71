/* The kernel's runtime power management. Nothing here wakes a device. */
#ifndef PROBES_LINUX_RUNTIME_PM_H
#define PROBES_LINUX_RUNTIME_PM_H

#include "probes/gpu.h"

void runtime_pm_init(struct gpu_power *power, const struct gpu_identity *identity);

/* Reads the text of power/runtime_status as 1 or 0. */
bool runtime_pm_parse_awake(const char *status, int64_t *awake);

bool gpu_is_suspended(const struct gpu *gpu);

/* A lit display holds a GPU awake whatever we do. */
bool gpu_drives_display(const struct gpu *gpu);

#endif
