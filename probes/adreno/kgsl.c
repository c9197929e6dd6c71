/* Adreno on Qualcomm's own driver, as on phones: finding it, and what its sysfs files give. */
#include "probes/adreno/kgsl.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/parse.h"
#include "probes/linux/device.h"
#include "probes/linux/file_source.h"
#include "probes/linux/sysfs.h"
#include "probes/offer.h"
#include "probes/probe.h"

#define DRIVER "kgsl"
#define BUSY_SOURCE "KGSL busy time"
#define THERMAL_PERIOD_NS (100 * NS_PER_MS)
#define WINDOW_PERIOD_NS NS_PER_S
/* Longer than a slow frame. The driver then waits 80 ms more before it lets the GPU sleep. */
#define PAUSE_AFTER_NS (100 * NS_PER_MS)

/* Microseconds of work at each clock level. */
static bool parse_clock_stats(const char *text, int64_t *busy_ns)
{
	uint64_t sum_us = 0;
	do {
		int64_t us;
		text = parse_leading_integer(text, &us);
		if (!text)
			return false;
		sum_us += (uint64_t)us;
	} while (*text);
	*busy_ns = (int64_t)(sum_us * (uint64_t)NS_PER_US);
	return true;
}

/* Busy and total microseconds of the last finished window. "0 0" means that there is none. */
static bool parse_window(const char *text, int64_t *parts_per_million)
{
	int64_t busy_us, total_us;
	const char *rest = parse_leading_integer(text, &busy_us);
	if (!rest || busy_us < 0 || busy_us > INT32_MAX || !parse_positive(rest, &total_us))
		return false;
	*parts_per_million = busy_us * 1000000 / total_us;
	return true;
}

static const struct file_input clock_stats = { "busy_ns", "gpu_clock_stats", INPUT_BUSY_NS,
					       .signals_work = true, .parse = parse_clock_stats };
static const struct file_input window = { "window_ppm", "gpubusy", .parse = parse_window };
static const struct file_input clock_file = { "hz", "gpuclk", .parse = parse_positive };
static const struct file_input thermal_files[] = {
	{ "limit_hz", "max_gpuclk", .parse = parse_positive },
	{ "thermal_level", "thermal_pwrlevel", .parse = parse_integer },
	{ "millidegrees", "temp", .parse = parse_nonzero }, /* 0 without a thermal zone */
};

static const struct counter_spec counters[] = {
	{ NAME_BUSY, "Share of wall time in which the GPU had work.", UNIT_PERCENT, GROUP_SYSTEM,
	  "busy_ns / (1e7 * t)", COUNTER_DEFAULT },
	{ NAME_BUSY, "Share of the driver's last one-second window in which the GPU had work.",
	  UNIT_PERCENT, GROUP_SYSTEM, "window_ppm / 1e4", COUNTER_DEFAULT },
	{ NAME_FREQUENCY, "The clock level that is selected. It stays so while the GPU sleeps.",
	  UNIT_HERTZ, GROUP_SYSTEM, "hz", COUNTER_DEFAULT },
	{ NAME_FREQUENCY_LIMIT, "The highest clock that the thermal cap allows now.", UNIT_HERTZ,
	  GROUP_SYSTEM, "limit_hz", COUNTER_DEFAULT },
	{ NAME_THERMAL_THROTTLING, "100 while the thermal cap is below the highest clock.",
	  UNIT_PERCENT, GROUP_SYSTEM, "100 * min(thermal_level, 1)", COUNTER_DEFAULT },
	{ NAME_TEMPERATURE, "The hottest of the GPU's thermal zones.", UNIT_CELSIUS, GROUP_SYSTEM,
	  "millidegrees / 1000", COUNTER_DEFAULT },
};

static bool add_files(struct gpu *gpu, const char *name, int64_t min_period_ns, double max_hz,
		      const struct file_input *files, size_t count)
{
	struct source *source = file_source_create(gpu, name, SOURCE_HARMLESS);
	source->min_period_ns = min_period_ns;
	file_source_add(source, KGSL_SYSFS, files, count);
	if (!offer_counters(source, counters, ARRAY_LEN(counters)))
		return false;
	source_set_peak(source, NAME_FREQUENCY, max_hz);
	source_set_peak(source, NAME_FREQUENCY_LIMIT, max_hz);
	return true;
}

/* Returns whether the source is prompt enough to tell the daemon when there is work. */
static bool add_busy_time(struct gpu *gpu)
{
	int64_t scales;
	if (root_read_integer(&scales, KGSL_SYSFS "/pwrscale") == 0 && !scales) {
		gpu_add_obstacle(gpu, BUSY_SOURCE, "as root: echo 1 > " KGSL_SYSFS "/pwrscale",
				 "the driver keeps no busy time while clock scaling is off");
		return false;
	}
	if (add_files(gpu, BUSY_SOURCE, 0, 0, &clock_stats, 1))
		return true;
	add_files(gpu, BUSY_SOURCE, WINDOW_PERIOD_NS, 0, &window, 1);
	return false;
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

/* Files are opened by their exact paths: Android may forbid listing their folder. */
static void discover(struct array *identities)
{
	if (!root_exists(KGSL_NODE) && !root_exists(KGSL_SYSFS))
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

	/* Runtime PM only says whether anyone has the device open, not whether it slumbers. */
	close_fd(&gpu->power.status_fd);
	gpu->power = (struct gpu_power){ .status_fd = -1, .pause_after_ns = PAUSE_AFTER_NS };

	double max_hz = highest_frequency();
	bool has_work_signal = false;
	struct stat status;
	if (root_stat(&status, KGSL_SYSFS "/gpuclk") == -EACCES) {
		gpu_add_obstacle(gpu, "KGSL sysfs", "run as root",
				 KGSL_SYSFS " is closed to this user, so busy time, clock and "
					    "temperature are missing");
	} else {
		has_work_signal = add_busy_time(gpu);
		add_sysfs(gpu, max_hz);
	}
	kgsl_add_memory(gpu);
	kgsl_add_counters(gpu, max_hz, has_work_signal);
}

const struct probe kgsl_probe = { .discover = discover, .attach = attach };
