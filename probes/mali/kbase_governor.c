/* Each maker of phone chips scales the clock with a governor of its own. */
#include <string.h>

#include "base/clock.h"
#include "base/parse.h"
#include "probes/absence.h"
#include "probes/linux/file_source.h"
#include "probes/linux/sysfs.h"
#include "probes/mali/kbase_sysfs.h"
#include "probes/offer.h"

#define MEDIATEK_SYSFS "/sys/kernel/ged/hal"
#define MEDIATEK_DEBUGFS "/sys/kernel/debug/ged/hal" /* older kernels */
#define SAMSUNG_SYSFS "/sys/kernel/gpu"

/* These governors decide once a frame at most. */
#define GOVERNOR_PERIOD_NS (10 * NS_PER_MS)
#define LIMIT_PERIOD_NS (100 * NS_PER_MS)

static const char *after(const char *text, const char *label)
{
	const char *found = text ? strstr(text, label) : NULL;
	return found ? found + strlen(label) : NULL;
}

/* " 47%", or the first of MediaTek's "47 0 53": load, blocked and idle. */
static bool parse_first(const char *text, int64_t *value)
{
	return parse_leading_integer(text, value) != NULL;
}

/* Units vary: the tables of older Exynos chips are in MHz, and of newer ones in kHz. 0 is off. */
static bool parse_khz(const char *text, int64_t *khz)
{
	if (!parse_integer(text, khz) || *khz < 0)
		return false;
	*khz = (int64_t)(clock_in_hz((double)*khz) / 1000);
	return true;
}

static bool parse_positive_khz(const char *text, int64_t *khz)
{
	return parse_khz(text, khz) && *khz > 0;
}

/* MediaTek's "12 471000": a place in the table of clocks, and that clock. */
static bool parse_second(const char *text, int64_t *khz)
{
	const char *second = after(text, " ");
	return second && parse_positive_khz(second, khz);
}

/* " Power status            : on", in Pixel's clock_info. */
static bool parse_pixel_power(const char *text, int64_t *is_on)
{
	const char *state = after(after(text, "Power status"), ": ");
	*is_on = state && strncmp(state, "on", 2) == 0;
	return state;
}

/* " Effective Range | 151000    | 848000", which unlike scaling_max_freq follows heat too. */
static bool parse_pixel_limit(const char *text, int64_t *khz)
{
	const char *highest = after(after(after(text, "Effective Range"), "|"), "|");
	return highest && parse_first(highest, khz);
}

/* Files that give "khz", "load", and "on" where the others go stale without power. */
static const struct file_input device_files[] = {
	{ "khz", "cur_freq", .parse = parse_khz },          /* Pixel */
	{ "khz", "clock", .parse = parse_khz },             /* Exynos */
	{ "load", "utilization", .parse = parse_integer },  /* both */
	{ "on", "clock_info", .parse = parse_pixel_power }, /* Pixel */
};

static const struct file_input samsung_files[] = {
	{ "khz", "gpu_clock", .parse = parse_khz },
	{ "load", "gpu_busy", .parse = parse_first },
};

static const struct file_input mediatek_files[] = {
	{ "khz", "current_freqency", .parse = parse_second }, /* so spelled */
	{ "load", "gpu_utilization", .parse = parse_first },
};

static const struct file_input pixel_limit = { "limit_khz", "clock_info",
					       .parse = parse_pixel_limit };
static const struct file_input samsung_limit = { "limit_khz", "gpu_max_clock",
						 .parse = parse_positive_khz };

static const struct counter_spec counters[] = {
	{ NAME_FREQUENCY, "The clock of the shader cores.", UNIT_HERTZ, GROUP_SYSTEM,
	  "1000 * khz * powered", COUNTER_DEFAULT },
	{ NAME_FREQUENCY_LIMIT, "The highest clock that cooling and user settings allow now.",
	  UNIT_HERTZ, GROUP_SYSTEM, "1000 * limit_khz", COUNTER_DEFAULT },
	{ NAME_BUSY, "Share of the governor's last window in which the GPU had work.", UNIT_PERCENT,
	  GROUP_SYSTEM, "load * powered", COUNTER_DEFAULT },
};

static void add_limit(struct gpu *gpu, bool has_clock_info)
{
	struct source *source = file_source_create(gpu, "Mali clock limit", SOURCE_HARMLESS);
	source->min_period_ns = LIMIT_PERIOD_NS;
	if (has_clock_info)
		file_source_add(source, gpu->identity.device_dir, &pixel_limit, 1);
	file_source_add(source, SAMSUNG_SYSFS, &samsung_limit, 1);
	offer_counters(source, counters, ARRAY_LEN(counters));
}

bool kbase_add_governor(struct gpu *gpu)
{
	struct source *source = file_source_create(gpu, "Mali governor", SOURCE_HARMLESS);
	source->min_period_ns = GOVERNOR_PERIOD_NS;
	file_source_add(source, gpu->identity.device_dir, device_files, ARRAY_LEN(device_files));
	file_source_add(source, MEDIATEK_SYSFS, mediatek_files, ARRAY_LEN(mediatek_files));
	/* Debugfs is closed to most users, on any chip. */
	if (root_access(MEDIATEK_DEBUGFS) == 0)
		file_source_add(source, MEDIATEK_DEBUGFS, mediatek_files,
				ARRAY_LEN(mediatek_files));
	file_source_add(source, SAMSUNG_SYSFS, samsung_files, ARRAY_LEN(samsung_files));

	bool has_clock_info = source_define(source, "powered", "on");
	if (!has_clock_info && !source_define(source, "powered", "min(1, khz)"))
		source_define_number(source, "powered", 1);
	offer_counters(source, counters, ARRAY_LEN(counters));
	add_limit(gpu, has_clock_info);
	bool is_load_closed =
		!offered_role(gpu, ROLE_BUSY) && absences_find(&gpu->absences, ROLE_BUSY);
	offer_explain(gpu, ROLE_BUSY, "Mali governor",
		      "Arm's driver has no load file, and none of the chip maker's was found");
	offer_explain(gpu, ROLE_POWER, "Mali governor", "the driver does not measure it");
	return is_load_closed;
}
