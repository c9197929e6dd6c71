/* Sensors. Drivers number their channels differently, so each is chosen by its label. */
#include "probes/linux/hwmon.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "probes/linux/drm_names.h"
#include "probes/linux/file_source.h"
#include "probes/linux/runtime_pm.h"
#include "probes/linux/sysfs.h"
#include "probes/offer.h"
#include "probes/probe.h"

#define MAX_CHANNEL 4
/* Each read is a round trip to the GPU's firmware, which reports averages. */
#define CLOCK_PERIOD_NS (25 * NS_PER_MS)
#define SENSOR_PERIOD_NS (100 * NS_PER_MS)
/* Stands in for the limit of a card that names none, or is asleep and cannot be asked. */
#define ANY_CARD_LIMIT_W 1000

enum zero {
	ZERO_IS_A_READING,
	ZERO_IS_ABSENT, /* a sensor that is not fitted, or a limit that is off */
};

/*
 * The file is TYPE<N>_SUFFIX for each N with this label. Of rows with one name, the first whose
 * sensor gives a reading wins.
 */
struct channel {
	const char *name;
	const char *type;
	const char *label;
	const char *suffix;
	enum zero zero;
};

static const struct channel clocks[] = {
	{ "core_hz", "freq", "sclk", "input", ZERO_IS_A_READING },
	{ "core_hz", "freq", "", "input", ZERO_IS_A_READING }, /* radeon's */
	{ "memory_hz", "freq", "mclk", "input", ZERO_IS_A_READING },
};

static const struct channel sensors[] = {
	{ "core_mc", "temp", "edge", "input", ZERO_IS_ABSENT },
	{ "core_mc", "temp", "pkg", "input", ZERO_IS_ABSENT },
	{ "core_mc", "temp", "", "input", ZERO_IS_ABSENT },
	{ "core_mc", "temp", "junction", "input", ZERO_IS_ABSENT },
	{ "hotspot_mc", "temp", "junction", "input", ZERO_IS_ABSENT },
	{ "memory_mc", "temp", "mem", "input", ZERO_IS_ABSENT },
	{ "memory_mc", "temp", "vram", "input", ZERO_IS_ABSENT },

	{ "power_uw", "power", "PPT", "average", ZERO_IS_ABSENT },
	{ "power_uw", "power", "PPT", "input", ZERO_IS_ABSENT },
	{ "power_uw", "power", "slowPPT", "average", ZERO_IS_ABSENT },
	{ "power_uw", "power", "", "average", ZERO_IS_ABSENT },
	{ "power_uw", "power", "", "input", ZERO_IS_ABSENT },
	{ "energy_uj", "energy", "card", "input", ZERO_IS_ABSENT },
	{ "energy_uj", "energy", "pkg", "input", ZERO_IS_ABSENT },
	{ "energy_uj", "energy", "", "input", ZERO_IS_ABSENT },
	{ "package_uj", "energy", "pkg", "input", ZERO_IS_ABSENT },

	{ "limit_uw", "power", "PPT", "cap", ZERO_IS_ABSENT },
	{ "limit_uw", "power", "slowPPT", "cap", ZERO_IS_ABSENT },
	{ "limit_uw", "power", "card", "max", ZERO_IS_ABSENT },
	{ "limit_uw", "power", "card", "cap", ZERO_IS_ABSENT },
	{ "limit_uw", "power", "pkg", "max", ZERO_IS_ABSENT },
	{ "limit_uw", "power", "", "cap", ZERO_IS_ABSENT },
	{ "limit_uw", "power", "", "max", ZERO_IS_ABSENT },

	{ "core_mv", "in", "vddgfx", "input", ZERO_IS_ABSENT },
	{ "core_mv", "in", "pkg", "input", ZERO_IS_ABSENT },
	{ "core_mv", "in", "GPU core", "input", ZERO_IS_ABSENT },
	{ "core_mv", "in", "", "input", ZERO_IS_ABSENT },
	{ "fan_rpm", "fan", "", "input", ZERO_IS_A_READING },
};

static const struct channel northbridge_voltage = { .type = "in", "vddnb", "input" };

static const struct counter_spec counters[] = {
	{ NAME_FREQUENCY, "The shader clock, as the firmware measures it; 0 while it is stopped.",
	  UNIT_HERTZ, GROUP_SYSTEM, "core_hz", COUNTER_DEFAULT },
	{ NAME_MEMORY_FREQUENCY, "The memory clock.", UNIT_HERTZ, GROUP_MEMORY, "memory_hz",
	  COUNTER_DEFAULT },
	{ NAME_TEMPERATURE, "Temperature of the chip's edge or package.", UNIT_CELSIUS,
	  GROUP_SYSTEM, "core_mc / 1000", COUNTER_DEFAULT },
	{ NAME_HOTSPOT_TEMPERATURE, "Temperature of the hottest point on the chip.", UNIT_CELSIUS,
	  GROUP_SYSTEM, "hotspot_mc / 1000", COUNTER_DEFAULT },
	{ NAME_MEMORY_TEMPERATURE, "Temperature of the video memory.", UNIT_CELSIUS, GROUP_MEMORY,
	  "memory_mc / 1000", COUNTER_DEFAULT },
	{ NAME_VOLTAGE, "Voltage of the graphics core.", UNIT_VOLT, GROUP_SYSTEM, "core_mv / 1000",
	  COUNTER_ON_REQUEST },
	{ NAME_FAN, "Turns of the fastest fan.", PER(UNIT_MINUTE), GROUP_SYSTEM, "fan_rpm",
	  COUNTER_DEFAULT },
};

static const struct counter_spec card_counters[] = {
	{ NAME_POWER, "Power that the GPU draws, as its firmware reports it.", UNIT_WATT,
	  GROUP_SYSTEM, "power_uw / 1000000", COUNTER_DEFAULT },
	{ NAME_POWER, "Rise of the card's energy counter, or the package's if that is absent or 0.",
	  UNIT_WATT, GROUP_SYSTEM, "energy_uj / 1000000 / t", COUNTER_DEFAULT },
	{ "Package power", "Power that the chip draws, without the rest of the card.", UNIT_WATT,
	  GROUP_SYSTEM, "package_uj / 1000000 / t", COUNTER_ON_REQUEST },
	{ NAME_POWER_LIMIT, "The power cap in force.", UNIT_WATT, GROUP_SYSTEM,
	  "limit_uw / 1000000", COUNTER_DEFAULT },
};

static const struct counter_spec apu_counters[] = {
	{ NAME_SOCKET_POWER, "Power that the whole chip draws, CPU included.", UNIT_WATT,
	  GROUP_SYSTEM, "power_uw / 1000000", COUNTER_DEFAULT },
	{ "Socket power limit", "The power cap that the CPU and the GPU share.", UNIT_WATT,
	  GROUP_SYSTEM, "limit_uw / 1000000", COUNTER_DEFAULT },
};

static bool find_file(const char *folder, const struct channel *channel, int number, char *file,
		      size_t size)
{
	format_into(file, size, "%s%d_%s", channel->type, number, channel->suffix);
	if (!root_exists("%s/%s", folder, file))
		return false;
	char label[32];
	ssize_t length =
		root_read(label, sizeof(label), "%s/%s%d_label", folder, channel->type, number);
	return (length >= 0 || length == -ENOENT) && strcmp(label, channel->label) == 0;
}

static bool find_folder(const struct gpu *gpu, char *folder, size_t size)
{
	return sysfs_find_child(gpu->identity.device_dir, "hwmon", folder, size);
}

bool hwmon_is_apu(const struct gpu *gpu)
{
	char folder[2 * ROOT_PATH_MAX], file[32];
	bool is_apu = false, has_folder = find_folder(gpu, folder, sizeof(folder));
	for (int number = 0; has_folder && !is_apu && number <= MAX_CHANNEL; number++)
		is_apu = find_file(folder, &northbridge_voltage, number, file, sizeof(file));
	return is_apu;
}

static void add_channel(struct source *source, const char *folder, const struct channel *channel)
{
	char file[32];
	struct file_input input = {
		.name = channel->name,
		.path = file,
		.kind = strcmp(channel->type, "energy") == 0 ? INPUT_TOTAL : INPUT_LEVEL,
		.parse = channel->zero == ZERO_IS_ABSENT ? parse_nonzero : NULL,
		.choice = strcmp(channel->type, "fan") == 0 ? FILE_HIGHEST : FILE_FIRST_ALIVE,
	};
	for (int number = 0; number <= MAX_CHANNEL; number++) {
		if (find_file(folder, channel, number, file, sizeof(file)))
			file_source_add(source, folder, &input, 1);
	}
}

static void add_source(struct gpu *gpu, const char *folder, const char *name, int64_t min_period_ns,
		       const struct channel *channels, size_t count)
{
	array_for_each(struct source *, known, &gpu->sources) {
		if (strcmp((*known)->name, name) == 0)
			return;
	}

	struct source *source = file_source_create(gpu, name, SOURCE_WAKES_ON_READ);
	source->min_period_ns = min_period_ns;
	source->is_slow = true;
	for (size_t i = 0; i < count; i++)
		add_channel(source, folder, &channels[i]);

	if (hwmon_is_apu(gpu))
		source_add_counters(source, apu_counters, ARRAY_LEN(apu_counters));
	else
		source_add_counters(source, card_counters, ARRAY_LEN(card_counters));
	offer_counters(source, counters, ARRAY_LEN(counters));
}

void hwmon_attach(struct gpu *gpu)
{
	char folder[2 * ROOT_PATH_MAX];
	bool is_found = find_folder(gpu, folder, sizeof(folder));
	if (!is_found)
		format_into(folder, sizeof(folder), "%s/hwmon", gpu->identity.device_dir);

	if (!sysfs_is_closed(gpu->identity.device_dir) && sysfs_is_closed(folder)) {
		const struct obstacle *obstacle =
			gpu_add_file_obstacle(gpu, "hwmon", folder, -EACCES);
		offer_blame(gpu, ROLE_FREQUENCY, obstacle);
		offer_blame(gpu, ROLE_TEMPERATURE, obstacle);
		offer_blame(gpu, ROLE_POWER, obstacle);
	} else if (is_found) {
		add_source(gpu, folder, "hwmon clocks", CLOCK_PERIOD_NS, clocks, ARRAY_LEN(clocks));
		add_source(gpu, folder, "hwmon", SENSOR_PERIOD_NS, sensors, ARRAY_LEN(sensors));
	}
}

static double highest_limit_w(const char *folder)
{
	static const char *const suffixes[] = { "crit", "rated_max", "cap_max", "cap", "max" };
	int64_t highest_uw = 0, uw;
	for (int number = 1; number <= MAX_CHANNEL; number++) {
		for (size_t i = 0; i < ARRAY_LEN(suffixes); i++) {
			if (root_read_integer(&uw, "%s/power%d_%s", folder, number, suffixes[i]) ==
			    0)
				highest_uw = MAX(highest_uw, uw);
		}
	}
	return highest_uw > 0 ? (double)highest_uw / 1e6 : ANY_CARD_LIMIT_W;
}

/* This comes after the vendors' probes, so the limit holds for their power counters too. */
static void attach(struct gpu *gpu)
{
	char folder[2 * ROOT_PATH_MAX];
	hwmon_attach(gpu);
	if (find_folder(gpu, folder, sizeof(folder)))
		offer_limit_power(gpu, gpu_is_suspended(gpu) ? ANY_CARD_LIMIT_W
							     : highest_limit_w(folder));
	if (offered_name(gpu, NAME_SOCKET_POWER))
		offer_explain(gpu, ROLE_POWER, "hwmon",
			      "an APU measures only " NAME_SOCKET_POWER ", which includes the CPU");
}

const struct probe hwmon_probe = { .attach = attach };
