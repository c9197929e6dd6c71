/* GPUs under NVIDIA's own driver, open or closed. */
#include <string.h>

#include "base/clock.h"
#include "probes/linux/device.h"
#include "probes/linux/runtime_pm.h"
#include "probes/nvidia/sources.h"
#include "probes/offer.h"
#include "probes/probe.h"

#define DRIVER "nvidia"
#define PCI_DRIVER "/sys/bus/pci/drivers/" DRIVER
#define PROC_GPUS "/proc/driver/nvidia/gpus"

/* Only NVML shows work, so work is missed during a pause. A mere hitch must not start one. */
#define PAUSE_AFTER_NS (5 * NS_PER_S)

static void found_on_pci(struct array *identities, const char *address)
{
	struct gpu_identity identity;
	char folder[ROOT_PATH_MAX];
	format_into(folder, sizeof(folder), PCI_DRIVER "/%s", address);
	device_identify(&identity, folder);
	format_into(identity.bus_id, sizeof(identity.bus_id), "%s", address);
	format_into(identity.driver, sizeof(identity.driver), DRIVER);

	struct array cards = { 0 };
	root_list(&cards, "card*", "%s/drm", folder);
	array_for_each(const struct root_entry, card, &cards)
		format_into(identity.card_dir, sizeof(identity.card_dir), "%s/drm/%s", folder,
			    card->name);
	array_finish(&cards);
	probes_found(identities, &identity);
}

/* Only names are looked at: reading a GPU's `information` file in /proc can wake it. */
static void discover(struct array *identities)
{
	struct array entries = { 0 };
	if (root_list(&entries, "*:*:*.*", PCI_DRIVER) == 0) {
		/* A container's sysfs has all of the host's GPUs, and its /proc only its own. */
		array_for_each(const struct root_entry, entry, &entries) {
			if (root_exists(PROC_GPUS "/%s", entry->name) || !root_exists(PROC_GPUS))
				found_on_pci(identities, entry->name);
		}
	} else if (identities->size == 0 && root_exists("/dev/nvidiactl")) {
		/* A sandbox such as gVisor has only the nodes. A Jetson was found earlier. */
		root_list(&entries, "nvidia[0-9]*", "/dev");
		array_for_each(const struct root_entry, entry, &entries) {
			struct gpu_identity identity = { .driver = DRIVER };
			format_into(identity.bus_id, sizeof(identity.bus_id), "%s", entry->name);
			probes_found(identities, &identity);
		}
	}
	array_finish(&entries);
}

/* Distributions set power/control to auto even on cards that the driver never suspends. */
static bool can_sleep(const struct gpu *gpu)
{
	char text[512];
	root_read(text, sizeof(text), PROC_GPUS "/%s/power", gpu->identity.bus_id);
	text[strcspn(text, "\n")] = '\0'; /* leaves "Runtime D3 status: ..." */
	return gpu->power.pause_after_ns && !strstr(text, "Disabled") &&
	       !strstr(text, "Not supported");
}

static void add_instances(struct gpu *gpu, const struct nvml *nvml)
{
	gpu_add_obstacle(gpu, "NVML", NULL,
			 "MIG is on, so NVML has no utilisation for processes or video engines");

	struct nvml_instance instances[NVML_MAX_INSTANCES];
	size_t count = nvml_list_instances(nvml, instances);
	for (size_t i = 0; i < count; i++) {
		size_t first = 0;
		while (instances[first].id != instances[i].id)
			first++;
		if (first == i) {
			nvidia_add_instance_memory(gpu, nvml, &instances[i]);
			nvidia_add_gpm(gpu, nvml, &instances[i]);
		}
	}
}

static void add_sources(struct gpu *gpu, const struct nvml *nvml)
{
	nvidia_add_telemetry(gpu, nvml);
	if (nvml)
		nvidia_add_gpm(gpu, nvml, NULL);
	nvidia_add_slow_telemetry(gpu, nvml);
	nvidia_add_processes(gpu, nvml);
	nvidia_add_memory_health(gpu, nvml);
	nvidia_add_xids(gpu, nvml);
	if (nvml && nvml_mig_is_on(nvml))
		add_instances(gpu, nvml);
}

static void identify(struct gpu_identity *identity, const struct nvml *nvml)
{
	char text[NVML_NAME_SIZE];
	if (NVML_CALL(nvml, DeviceGetName, nvml->device, text, sizeof(text)) == NVML_SUCCESS)
		format_into(identity->name, sizeof(identity->name), "%s", text);
	if (NVML_CALL(nvml, DeviceGetUUID, nvml->device, text, sizeof(text)) == NVML_SUCCESS)
		format_into(identity->uuid, sizeof(identity->uuid), "%s", text);
	if (NVML_CALL(nvml, SystemGetDriverVersion, text, sizeof(text)) == NVML_SUCCESS)
		format_into(identity->driver_version, sizeof(identity->driver_version), "%s", text);

	/* Both versions of this call give the same total, and every driver has the first. */
	struct nvml_memory memory;
	if (NVML_CALL(nvml, DeviceGetMemoryInfo, nvml->device, &memory) == NVML_SUCCESS &&
	    memory.total != UINT64_MAX)
		identity->memory_bytes = memory.total;
}

static void attach(struct gpu *gpu)
{
	if (!gpu_has_driver(gpu, DRIVER))
		return;
	if (gpu->power.pause_after_ns)
		gpu->power.pause_after_ns = PAUSE_AFTER_NS;

	struct nvml nvml;
	bool is_asleep = gpu_is_suspended(gpu);
	enum nvml_status status = is_asleep ? nvml_load(&nvml) : nvml_open(&nvml, gpu);
	if (status != NVML_SUCCESS) {
		offer_blame(gpu, ROLE_NONE, nvml_add_obstacle(gpu, "NVML", "No counters", status));
		return;
	}
	if (is_asleep) {
		/* Asking NVML would wake the GPU. On a Jetson it lacks the clock and heat. */
		devfreq_probe.attach(gpu);
		thermal_probe.attach(gpu);
		add_sources(gpu, NULL);
		return;
	}
	add_sources(gpu, &nvml);

	uint32_t lowest_mw, highest_mw;
	if (NVML_CALL(&nvml, DeviceGetPowerManagementLimitConstraints, nvml.device, &lowest_mw,
		      &highest_mw) == NVML_SUCCESS &&
	    highest_mw > 0)
		offer_limit_power(gpu, highest_mw / 1000.0);

	identify(&gpu->identity, &nvml);
	if (can_sleep(gpu)) {
		nvml_close(&nvml);
		return;
	}
	/* Polling a power state that cannot change would wake a thread in every period. */
	close_fd(&gpu->power.status_fd);
	gpu->power.pause_after_ns = 0;
	nvml_linger(&nvml);
}

const struct probe nvidia_probe = { .discover = discover, .attach = attach };
