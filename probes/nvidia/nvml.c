#include "probes/nvidia/nvml.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <string.h>

struct explanation {
	enum nvml_status status;
	const char *text;
	const char *fix;
};

static const struct explanation explanations[] = {
	{ NVML_LIBRARY_NOT_FOUND, NVML_LIBRARY " cannot be loaded",
	  "install the NVIDIA driver's NVML package (libnvidia-ml1, nvidia-utils); give a "
	  "container NVIDIA_DRIVER_CAPABILITIES=utility" },
	{ NVML_FUNCTION_NOT_FOUND, "the NVIDIA driver is too old", "update the NVIDIA driver" },
	{ NVML_DRIVER_NOT_LOADED, "NVML cannot reach the kernel driver",
	  "as root: nvidia-modprobe -c 0; give a container /dev/nvidiactl" },
	{ NVML_VERSION_MISMATCH, "NVML and the kernel driver are of different versions",
	  "reboot, to finish the driver's update" },
	{ NVML_NO_PERMISSION, "NVML refuses permission",
	  "run as root, or join the group that `ls -l /dev/nvidia*` shows; give a container with "
	  "MIG NVIDIA_MIG_MONITOR_DEVICES=all" },
	{ NVML_BLOCKED_BY_SYSTEM, "the system blocks access to /dev/nvidiactl",
	  "allow the /dev/nvidia* devices in this container or service" },
	{ NVML_NOT_FOUND, "NVML cannot see this GPU or MIG instance",
	  "in a container, pass it in: docker run --gpus all" },
	{ NVML_GPU_IS_LOST, "the GPU has fallen off the bus",
	  "look for Xid in the kernel's log, then reboot" },
	{ NVML_RESET_REQUIRED, "the GPU needs a reset", "as root: nvidia-smi --gpu-reset" },
	{ NVML_INSUFFICIENT_SIZE, "too many processes use the GPU", NULL },
	{ NVML_NOT_SUPPORTED, "NVML does not support it on this GPU", NULL },
	{ NVML_NO_DATA, "NVML has no reading", NULL },
};

/* The library counts connections for the whole process, so any of them will do for any GPU. */
static atomic_int lingering_count;

static const struct explanation *find_explanation(enum nvml_status status)
{
	static const struct explanation other = { NVML_UNKNOWN, "NVML reports a driver error",
						  "look for Xid in the kernel's log" };
	for (size_t i = 0; i < ARRAY_LEN(explanations); i++) {
		if (explanations[i].status == status)
			return &explanations[i];
	}
	return &other;
}

const char *nvml_explain(enum nvml_status status)
{
	return find_explanation(status)->text;
}

int nvml_result(struct source *source, enum nvml_status status)
{
	if (status == NVML_SUCCESS)
		return 0;
	source->failure = nvml_explain(status);
	return -EIO;
}

const struct obstacle *nvml_add_obstacle(struct gpu *gpu, const char *source, const char *what,
					 enum nvml_status status)
{
	const struct explanation *explanation = find_explanation(status);
	return gpu_add_obstacle(gpu, source, explanation->fix, "%s: %s", what, explanation->text);
}

bool nvml_is_unsupported(enum nvml_status status)
{
	return status == NVML_NOT_SUPPORTED || status == NVML_FUNCTION_NOT_FOUND;
}

bool nvml_is_fatal(enum nvml_status status)
{
	return status == NVML_UNINITIALIZED || status == NVML_DRIVER_NOT_LOADED ||
	       status == NVML_GPU_IS_LOST || status == NVML_RESET_REQUIRED;
}

enum nvml_status nvml_load(struct nvml *nvml)
{
	/* The library stays loaded, because it starts a thread that outlives nvmlShutdown. */
	void *library = dlopen(NVML_LIBRARY, RTLD_LAZY | RTLD_NODELETE);
	if (!library)
		return NVML_LIBRARY_NOT_FOUND;
#define RESOLVE(name, ...) nvml->name = (__typeof__(nvml->name))dlsym(library, "nvml" #name);
	NVML_FUNCTIONS(RESOLVE)
#undef RESOLVE
	dlclose(library);
	return nvml->Init_v2 && nvml->Shutdown ? NVML_SUCCESS : NVML_FUNCTION_NOT_FOUND;
}

/* NVML's indices are neither the nodes' numbers nor CUDA's. */
static enum nvml_status find_by_node(struct nvml *nvml, const char *id)
{
	uint32_t count = 0, minor;
	NVML_CALL(nvml, DeviceGetCount_v2, &count);
	for (uint32_t index = 0; index < count; index++) {
		if (NVML_CALL(nvml, DeviceGetHandleByIndex_v2, index, &nvml->device) ||
		    NVML_CALL(nvml, DeviceGetMinorNumber, nvml->device, &minor))
			continue;
		char node_id[32];
		format_into(node_id, sizeof(node_id), NVML_NODE_ID_FORMAT, minor);
		if (strcmp(node_id, id) == 0)
			return NVML_SUCCESS;
	}
	return NVML_NOT_FOUND;
}

enum nvml_status nvml_open(struct nvml *nvml, const struct gpu *gpu)
{
	enum nvml_status status = nvml_load(nvml);
	if (status == NVML_SUCCESS)
		status = nvml->Init_v2();
	if (status != NVML_SUCCESS)
		return status;
	nvml_close_lingering();

	const char *id = gpu->identity.bus_id;
	status = strchr(id, ':') ? NVML_CALL(nvml, DeviceGetHandleByPciBusId_v2, id, &nvml->device)
				 : find_by_node(nvml, id);
	if (status != NVML_SUCCESS)
		nvml_close(nvml);
	return status;
}

void nvml_close(struct nvml *nvml)
{
	nvml->Shutdown();
	nvml->device = NULL;
}

void nvml_linger(struct nvml *nvml)
{
	nvml->device = NULL;
	atomic_fetch_add(&lingering_count, 1);
}

void nvml_close_lingering(void)
{
	struct nvml nvml;
	for (int count = atomic_exchange(&lingering_count, 0); count > 0; count--) {
		if (nvml_load(&nvml) == NVML_SUCCESS)
			nvml_close(&nvml);
	}
}

bool nvml_mig_is_on(const struct nvml *nvml)
{
	uint32_t is_on, will_be_on;
	return !NVML_CALL(nvml, DeviceGetMigMode, nvml->device, &is_on, &will_be_on) && is_on;
}

size_t nvml_list_instances(const struct nvml *nvml,
			   struct nvml_instance instances[NVML_MAX_INSTANCES])
{
	uint32_t slots = 0;
	NVML_CALL(nvml, DeviceGetMaxMigDeviceCount, nvml->device, &slots);
	size_t count = 0;
	for (uint32_t slot = 0; slot < MIN(slots, NVML_MAX_INSTANCES); slot++) {
		struct nvml_instance *instance = &instances[count];
		count += !NVML_CALL(nvml, DeviceGetMigDeviceHandleByIndex, nvml->device, slot,
				    &instance->device) &&
			 !NVML_CALL(nvml, DeviceGetGpuInstanceId, instance->device, &instance->id);
	}
	return count;
}

void nvml_add_counters(struct source *source, const struct nvml_instance *instance,
		       const struct counter_spec *specs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct counter_spec spec = specs[i];
		char name[64];
		if (instance) {
			format_into(name, sizeof(name), "MIG %u %s", instance->id, spec.name);
			spec.name = name;
		}
		source_add_counters(source, &spec, 1);
	}
}
