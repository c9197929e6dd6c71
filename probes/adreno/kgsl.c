/* Adreno on Qualcomm's own driver, as on phones: finding it, and what its sysfs files give. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/parse.h"
#include "probes/adreno/kgsl_abi.h"
#include "probes/adreno/kgsl_busy.h"
#include "probes/adreno/kgsl_counters.h"
#include "probes/adreno/kgsl_memory.h"
#include "probes/linux/device.h"
#include "probes/linux/file_source.h"
#include "probes/linux/sysfs.h"
#include "probes/offer.h"
#include "probes/probe.h"

#define DRIVER "kgsl"
#define DEVICE "class/kgsl/kgsl-3d0" /* KGSL_SYSFS, inside /sys */
#define THERMAL_PERIOD_NS (100 * NS_PER_MS)

static bool parse_mhz(const char *text, int64_t *hz)
{
	int64_t mhz;
	if (!parse_positive(text, &mhz) || mhz > INT32_MAX)
		return false;
	*hz = mhz * 1000000;
	return true;
}

static const struct file_input clock_file = { "hz", DEVICE "/gpuclk", .parse = parse_positive };
static const struct file_input thermal_files[] = {
	{ "limit_hz", DEVICE "/max_gpuclk", .parse = parse_positive },
	{ "limit_hz", "kernel/gpu/gpu_max_clock", .parse = parse_mhz },
	{ "thermal_level", DEVICE "/thermal_pwrlevel", .parse = parse_integer },
	{ "millidegrees", DEVICE "/temp", .parse = parse_nonzero }, /* 0 without a thermal zone */
};

static const struct counter_spec counters[] = {
	{ NAME_FREQUENCY, "The clock level that is selected. It stays so while the GPU sleeps.",
	  UNIT_HERTZ, GROUP_SYSTEM, "hz", COUNTER_DEFAULT },
	{ NAME_FREQUENCY_LIMIT, "The highest clock that the thermal cap allows now.", UNIT_HERTZ,
	  GROUP_SYSTEM, "limit_hz", COUNTER_DEFAULT },
	{ NAME_THERMAL_THROTTLING, "100 while the thermal cap is below the highest clock.",
	  UNIT_PERCENT, GROUP_SYSTEM, "100 * min(thermal_level, 1)", COUNTER_DEFAULT },
	{ NAME_TEMPERATURE, "The hottest of the GPU's thermal zones.", UNIT_CELSIUS, GROUP_SYSTEM,
	  "millidegrees / 1000", COUNTER_DEFAULT },
};

static bool is_closed(const char *path)
{
	return root_access("/sys/%s", path) == -EACCES;
}

/* Files that Android's policy closes are left out, since they make one obstacle together. */
static void add_files(struct gpu *gpu, const char *name, int64_t min_period_ns, double max_hz,
		      const struct file_input *files, size_t count)
{
	struct source *source = file_source_create(gpu, name, SOURCE_HARMLESS);
	source->min_period_ns = min_period_ns;
	for (const struct file_input *file = files; file < files + count; file++) {
		if (!is_closed(file->path))
			file_source_add(source, "/sys", file, 1);
	}
	if (!offer_counters(source, counters, ARRAY_LEN(counters)))
		return;
	source_set_peak(source, NAME_FREQUENCY, max_hz);
	source_set_peak(source, NAME_FREQUENCY_LIMIT, max_hz);
}

/* Not max_gpuclk, which moves with heat. The list is fastest first. */
static double highest_frequency(void)
{
	char text[32];
	root_read(text, sizeof(text), KGSL_SYSFS "/gpu_available_frequencies");
	return (double)strtoull(text, NULL, 10);
}

static void add_sysfs(struct gpu *gpu, double max_hz)
{
	add_files(gpu, "KGSL clock", 0, max_hz, &clock_file, 1);

	/* `temp` is last. Left out where it reads 0, it may yet come from a thermal zone. */
	int64_t millidegrees;
	bool lacks_zones =
		root_read_integer(&millidegrees, KGSL_SYSFS "/temp") == 0 && !millidegrees;
	add_files(gpu, "KGSL thermal", THERMAL_PERIOD_NS, max_hz, thermal_files,
		  ARRAY_LEN(thermal_files) - lacks_zones);
}

static void explain_closed_files(struct gpu *gpu)
{
	static const struct {
		const char *path;
		enum role role;
	} files[] = { { DEVICE "/gpuclk", ROLE_FREQUENCY },
		      { DEVICE "/gpubusy", ROLE_BUSY },
		      { DEVICE "/temp", ROLE_TEMPERATURE },
		      { DEVICE "/max_gpuclk", ROLE_FREQUENCY_LIMIT },
		      { DEVICE "/thermal_pwrlevel", ROLE_THERMAL_THROTTLING } };

	const struct obstacle *obstacle = NULL;
	for (size_t i = 0; i < ARRAY_LEN(files); i++) {
		if (!is_closed(files[i].path) || offered_role(gpu, files[i].role))
			continue;
		/* Android closes files one by one, and not the folder. */
		if (root_is_android())
			obstacle = gpu_add_file_obstacle(gpu, "KGSL sysfs", files[i].path, -EACCES);
		else if (!obstacle)
			obstacle =
				gpu_add_obstacle(gpu, "KGSL sysfs", "run as root",
						 "files in " KGSL_SYSFS " are closed to this user");
		offer_blame(gpu, files[i].role, obstacle);
	}
}

/* Files are opened by their exact paths: Android may forbid listing their folder. */
static void discover(struct array *identities)
{
	if (!root_exists(KGSL_NODE) && root_access(KGSL_SYSFS) < 0)
		return;
	struct gpu_identity identity;
	device_identify(&identity, KGSL_SYSFS "/device");
	if (!identity.bus_id[0])
		format_into(identity.bus_id, sizeof(identity.bus_id), "kgsl-3d0");
	format_into(identity.driver, sizeof(identity.driver), DRIVER);
	format_into(identity.node, sizeof(identity.node), KGSL_NODE);

	char model[64];
	if (root_read(model, sizeof(model), KGSL_SYSFS "/gpu_model") > 0) {
		const char *number = strncmp(model, "Adreno", 6) == 0 ? model + 6 : model;
		format_into(identity.name, sizeof(identity.name), "Adreno %s",
			    number + strspn(number, " "));
	}
	probes_found(identities, &identity);
}

static void attach(struct gpu *gpu)
{
	if (!gpu_has_driver(gpu, DRIVER))
		return;

	/*
	 * Runtime PM only says whether anyone has the device open, not whether it slumbers. So the
	 * daemon's gate stays open, and the counters pause by themselves.
	 */
	close_fd(&gpu->power.status_fd);
	gpu->power = (struct gpu_power){ .status_fd = -1 };

	double max_hz = highest_frequency();
	bool has_work_signal = kgsl_add_busy(gpu);
	add_sysfs(gpu, max_hz);
	explain_closed_files(gpu);
	offer_explain(gpu, ROLE_POWER, "KGSL sysfs", "the driver does not measure it");
	kgsl_add_memory(gpu);
	kgsl_add_counters(gpu, max_hz, has_work_signal);
}

const struct probe kgsl_probe = { .discover = discover, .attach = attach };
