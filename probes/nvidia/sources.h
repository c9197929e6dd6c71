/*
 * The sources that NVML offers. Each function asks `nvml` what the GPU supports, and adds that
 * much or an obstacle. Where `nvml` may be NULL, the GPU is asleep and cannot be asked, so what
 * all GPUs support is added. `instance` is a MIG instance, or NULL for the whole GPU.
 */
#ifndef PROBES_NVIDIA_SOURCES_H
#define PROBES_NVIDIA_SOURCES_H

#include "probes/nvidia/nvml.h"

/* What the driver publishes ten times a second. `nvml` may be NULL. */
void nvidia_add_telemetry(struct gpu *gpu, const struct nvml *nvml);

/* What takes a round trip to the GPU's firmware. `nvml` may be NULL. */
void nvidia_add_slow_telemetry(struct gpu *gpu, const struct nvml *nvml);

/* ECC errors and remapped rows. `nvml` may be NULL. */
void nvidia_add_memory_health(struct gpu *gpu, const struct nvml *nvml);

/* The source that tells of resets. `nvml` may be NULL. */
void nvidia_add_xids(struct gpu *gpu, const struct nvml *nvml);

void nvidia_add_instance_memory(struct gpu *gpu, const struct nvml *nvml,
				const struct nvml_instance *instance);

/* `nvml` may be NULL. */
void nvidia_add_processes(struct gpu *gpu, const struct nvml *nvml);

void nvidia_add_gpm(struct gpu *gpu, const struct nvml *nvml, const struct nvml_instance *instance);

/* From GPM where the GPU has it, and otherwise from the slow telemetry. */
#define NAME_PCIE_TRANSMIT "PCIe transmit bandwidth"
#define NAME_PCIE_RECEIVE "PCIe receive bandwidth"

/* For the device and for each process. */
#define NAME_ENCODER_BUSY "Video encoder busy"
#define NAME_DECODER_BUSY "Video decoder busy"

#endif
