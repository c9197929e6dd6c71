/* A probe knows one family of GPUs, or one interface that many share. */
#ifndef PROBES_PROBE_H
#define PROBES_PROBE_H

#include "probes/gpu.h"
#include "probes/source.h"

struct probe {
	/*
	 * Optional. Calls probes_found for each GPU that it sees. It runs every few seconds during
	 * a recording, on the control thread, so it only looks at sysfs and procfs.
	 */
	void (*discover)(struct array *identities);
	/*
	 * Optional. Is shown every GPU, and adds sources and obstacles to those that it knows. It
	 * runs on a thread per GPU. It must not wake a suspended GPU, nor leave the device open.
	 */
	void (*attach)(struct gpu *gpu);
	/*
	 * Optional. Adds sources that are not a GPU's, with source_create_in. It runs on the
	 * control thread, so it only looks at sysfs and procfs.
	 */
	void (*attach_system)(struct array *sources);
};

/* Adds a GPU, unless an earlier probe found one with the same bus id. */
void probes_found(struct array *identities, const struct gpu_identity *identity);

/* Fills an array of struct gpu_identity. */
void probes_discover(struct array *identities);
void probes_attach(struct gpu *gpu);
void probes_attach_system(struct array *sources);

extern const struct probe kgsl_probe;
extern const struct probe msm_probe;
extern const struct probe kbase_probe;
extern const struct probe nvidia_probe;
extern const struct probe drm_probe;
extern const struct probe amdgpu_probe;
extern const struct probe intel_probe;
extern const struct probe panfrost_probe;
extern const struct probe v3d_probe;
extern const struct probe tegra_probe;
extern const struct probe devfreq_probe;
extern const struct probe hwmon_probe;
extern const struct probe thermal_probe;
extern const struct probe thermal_service_probe;
extern const struct probe fdinfo_probe;
extern const struct probe tracepoints_probe;
extern const struct probe runtime_pm_probe;
extern const struct probe cpufreq_probe;
extern const struct probe scheduler_probe;

#endif
