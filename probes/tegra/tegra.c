/* The GPU of Jetson boards, on NVIDIA's nvgpu driver. Its clock comes from devfreq. */
#include "base/clock.h"
#include "probes/linux/device.h"
#include "probes/linux/file_source.h"
#include "probes/offer.h"
#include "probes/probe.h"

#define DRIVER "nvgpu"
#define DRIVER_SYSFS "/sys/bus/platform/drivers/gk20a"
#define LOAD_PERIOD_NS (25 * NS_PER_MS)

static bool add_device(struct array *identities, const char *device_dir)
{
	/* The device must be seen, since inside a closed folder any name seems to exist. */
	if (root_access("%s", device_dir) < 0 || !root_exists("%s/load", device_dir))
		return false;
	struct gpu_identity identity;
	device_identify(&identity, device_dir);
	if (!identity.bus_id[0])
		format_into(identity.bus_id, sizeof(identity.bus_id), "gpu.0");
	format_into(identity.driver, sizeof(identity.driver), DRIVER);
	probes_found(identities, &identity);
	return true;
}

static void discover(struct array *identities)
{
	/* Releases before JetPack 6 keep a link of one of these names. */
	if (add_device(identities, "/sys/devices/gpu.0") ||
	    add_device(identities, "/sys/devices/platform/gpu.0"))
		return;

	struct array devices = { 0 };
	root_list(&devices, "[0-9a-f]*.*", DRIVER_SYSFS);
	array_for_each(const struct root_entry, device, &devices) {
		char device_dir[ROOT_PATH_MAX];
		format_into(device_dir, sizeof(device_dir), DRIVER_SYSFS "/%s", device->name);
		add_device(identities, device_dir);
	}
	array_finish(&devices);
}

static void attach(struct gpu *gpu)
{
	static const struct file_input load = { "per_mille", "load", .signals_work = true };
	static const struct counter_spec busy = {
		NAME_BUSY,        "Share of the driver's last window in which the GPU had work.",
		UNIT_PERCENT,     GROUP_SYSTEM,
		"per_mille / 10", COUNTER_DEFAULT,
	};

	if (!gpu_has_driver(gpu, DRIVER))
		return;
	/* A read leaves a sleeping GPU alone, but restarts the idle timer of one that is awake. */
	struct source *source = file_source_create(gpu, "Tegra load", SOURCE_WAKES_ON_READ);
	source->min_period_ns = LOAD_PERIOD_NS;
	file_source_add(source, gpu->identity.device_dir, &load, 1);
	offer_counters(source, &busy, 1);
}

const struct probe tegra_probe = { .discover = discover, .attach = attach };
