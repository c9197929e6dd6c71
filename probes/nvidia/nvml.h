/* NVIDIA's management library, loaded at run time. */
#ifndef PROBES_NVIDIA_NVML_H
#define PROBES_NVIDIA_NVML_H

#include "probes/gpu.h"
#include "probes/nvidia/nvml_abi.h"
#include "probes/source.h"

#define NVML_MAX_INSTANCES 16
#define NVML_WHOLE_GPU UINT32_MAX /* in place of a MIG instance's id */

/* The bus id of a GPU that is known only by its device node. */
#define NVML_NODE_ID_FORMAT "nvidia%u"

/*
 * A connection to one GPU, which keeps it awake. Each source has its own, so that a call that
 * hangs holds no lock of ours; the library counts them.
 */
struct nvml {
#define NVML_MEMBER(name, ...) enum nvml_status (*(name))(__VA_ARGS__);
	NVML_FUNCTIONS(NVML_MEMBER)
#undef NVML_MEMBER
	struct nvml_device *device;
};

/* Older libraries lack some of the functions. */
#define NVML_CALL(nvml, name, ...) \
	((nvml)->name ? (nvml)->name(__VA_ARGS__) : NVML_FUNCTION_NOT_FOUND)

/* A part of a GPU that MIG has divided. The handle lasts as long as the connection. */
struct nvml_instance {
	uint32_t id;
	struct nvml_device *device;
};

/* Only finds the functions, which leaves the GPU asleep. There is nothing to close. */
enum nvml_status nvml_load(struct nvml *nvml);

/* Only a success needs nvml_close. */
enum nvml_status nvml_open(struct nvml *nvml, const struct gpu *gpu);
void nvml_close(struct nvml *nvml);

/*
 * nvml_close, put off until the next nvml_open or nvml_close_lingering. Without persistence mode,
 * the driver shuts the GPU down behind its last client and takes seconds to start it for the next.
 */
void nvml_linger(struct nvml *nvml);
void nvml_close_lingering(void);

bool nvml_mig_is_on(const struct nvml *nvml);

/* The MIG devices that this process may see. Compute instances share their GPU instance's id. */
size_t nvml_list_instances(const struct nvml *nvml,
			   struct nvml_instance instances[NVML_MAX_INSTANCES]);

/* Whether the GPU or its driver can never do what was asked. */
bool nvml_is_unsupported(enum nvml_status status);

/* Whether nothing more will work until the connection is opened again. */
bool nvml_is_fatal(enum nvml_status status);

/* A string constant. */
const char *nvml_explain(enum nvml_status status);

/* For a source's open and read: notes the failure and returns a negative errno, or 0. */
int nvml_result(struct source *source, enum nvml_status status);

/* `what` names the loss, as in "No fan speed". */
const struct obstacle *nvml_add_obstacle(struct gpu *gpu, const char *source, const char *what,
					 enum nvml_status status);

/* source_add_counters, which names an instance's counters "MIG 1 ...". */
void nvml_add_counters(struct source *source, const struct nvml_instance *instance,
		       const struct counter_spec *specs, size_t count);

#endif
