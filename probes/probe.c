#include "probes/probe.h"

#include <string.h>

#include "probes/linux/runtime_pm.h"

/* The first to find a GPU names it, and the first to offer a counter supplies it. */
static const struct probe *const probes[] = {
	&kgsl_probe,            /* Adreno, Qualcomm's driver */
	&kbase_probe,           /* Mali, Arm's driver */
	&tegra_probe,           /* nvgpu */
	&nvidia_probe,          /* NVML */
	&drm_probe,             /* finds the GPUs of all other drivers */
	&amdgpu_probe,          /* Radeon and Instinct */
	&intel_probe,           /* i915 and xe */
	&msm_probe,             /* Adreno, upstream */
	&panfrost_probe,        /* Mali, upstream: Panfrost and Panthor */
	&v3d_probe,             /* Raspberry Pi */
	&devfreq_probe,         /* any driver: clock and its cap */
	&hwmon_probe,           /* any driver: sensors */
	&thermal_probe,         /* any driver: temperature */
	&thermal_service_probe, /* Android: temperature, and how hard it throttles */
	&fdinfo_probe,          /* any driver: busy time and memory by process */
	&tracepoints_probe,     /* any driver: each change of clock and memory */
	&runtime_pm_probe,      /* any driver: power state */
	&cpufreq_probe,         /* no GPU: the CPUs' clocks */
	&scheduler_probe,       /* no GPU: apps' threads */
};

void probes_found(struct array *identities, const struct gpu_identity *identity)
{
	array_for_each(const struct gpu_identity, known, identities) {
		if (strcmp(known->bus_id, identity->bus_id) == 0)
			return;
	}
	if (array_count(identities, struct gpu_identity) < MAX_GPUS)
		array_append(identities, identity, sizeof(*identity));
}

void probes_discover(struct array *identities)
{
	for (size_t i = 0; i < ARRAY_LEN(probes); i++) {
		if (probes[i]->discover)
			probes[i]->discover(identities);
	}
}

void probes_attach(struct gpu *gpu)
{
	runtime_pm_init(&gpu->power, &gpu->identity);
	for (size_t i = 0; i < ARRAY_LEN(probes); i++) {
		if (probes[i]->attach)
			probes[i]->attach(gpu);
	}
	gpu_find_driver_version(gpu);
}

void probes_attach_system(struct array *sources)
{
	for (size_t i = 0; i < ARRAY_LEN(probes); i++) {
		if (probes[i]->attach_system)
			probes[i]->attach_system(sources);
	}
}
