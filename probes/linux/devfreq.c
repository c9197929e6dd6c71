/* The clock of a GPU that the kernel's devfreq scales, as on most systems on a chip. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/parse.h"
#include "probes/linux/drm_names.h"
#include "probes/linux/file_source.h"
#include "probes/linux/sysfs.h"
#include "probes/offer.h"
#include "probes/probe.h"

#define LIMIT_PERIOD_NS (100 * NS_PER_MS)
/* A read of `load` cuts the governor's own window short, so most windows are left alone. */
#define LOAD_PERIOD_NS (250 * NS_PER_MS)

/* Rockchip's kernels print "47@200000000Hz". */
static bool parse_load(const char *text, int64_t *percent)
{
	const char *end = parse_leading_integer(text, percent);
	return end && *end == '@';
}

/*
 * Rows of trans_stat read "* 200000000:  0  12  59866": a clock, its transitions, and the
 * milliseconds spent at it. Without its last line, the table was cut short.
 */
static bool sum_residency(const char *text, bool as_cycles, int64_t *sum)
{
	double total = 0;
	for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
		char *colon;
		double hz = clock_in_hz((double)strtoull(line + strspn(line, "* "), &colon, 10));
		const char *last_space = memrchr(line, ' ', (size_t)(end - line));
		if (hz > 0 && *colon == ':' && last_space)
			total += (double)strtoull(last_space, NULL, 10) *
				 (as_cycles ? hz / 1000 : 1);
	}
	*sum = (int64_t)MIN(total, 0x1p62);
	return strstr(text, "Total transition");
}

static bool parse_cycles(const char *text, int64_t *cycles)
{
	return sum_residency(text, true, cycles);
}

static bool parse_residency(const char *text, int64_t *ms)
{
	return sum_residency(text, false, ms);
}

static const struct file_input clock_files[] = {
	{ "hz", "cur_freq", .parse = parse_clock },
};

static const struct file_input policy_files[] = {
	{ "max_hz", "max_freq", .parse = parse_clock },
	{ "cycles", "trans_stat", INPUT_TOTAL, .parse = parse_cycles },
	{ "residency_ms", "trans_stat", INPUT_TOTAL, .parse = parse_residency },
};

static const struct file_input load_files[] = {
	{ "load", "load", .parse = parse_load },
	{ .name = "load", "interface/current_utilization" }, /* Samsung's Xclipse */
};

static const struct counter_spec counters[] = {
	{ NAME_FREQUENCY, "The clock that devfreq has set.", UNIT_HERTZ, GROUP_SYSTEM, "hz",
	  COUNTER_DEFAULT },
	{ NAME_FREQUENCY_LIMIT, "The highest clock that cooling and user settings allow now.",
	  UNIT_HERTZ, GROUP_SYSTEM, "max_hz", COUNTER_DEFAULT },
	{ NAME_AVERAGE_FREQUENCY, "The mean clock, counting changes between two samples.",
	  UNIT_HERTZ, GROUP_SYSTEM, "1000 * cycles / residency_ms", COUNTER_ON_REQUEST },
	{ NAME_BUSY, "Share of the governor's last window in which the GPU had work.", UNIT_PERCENT,
	  GROUP_SYSTEM, "load", COUNTER_DEFAULT },
};

static double highest_frequency(const char *folder)
{
	char text[1024];
	root_read(text, sizeof(text), "%s/available_frequencies", folder);
	double highest = 0;
	char *next = text;
	for (double hz; (hz = (double)strtoull(next, &next, 10)) > 0;)
		highest = MAX(highest, hz);
	return clock_in_hz(highest);
}

static void add_source(struct gpu *gpu, const char *name, int64_t min_period_ns, const char *folder,
		       const struct file_input *files, size_t count)
{
	struct source *source = file_source_create(gpu, name, SOURCE_HARMLESS);
	source->min_period_ns = min_period_ns;
	file_source_add(source, folder, files, count);
	if (!offer_counters(source, counters, ARRAY_LEN(counters)))
		return;
	double peak = highest_frequency(folder);
	source_set_peak(source, NAME_FREQUENCY, peak);
	source_set_peak(source, NAME_FREQUENCY_LIMIT, peak);
}

static bool find_folder(const struct gpu_identity *identity, char *folder, size_t size)
{
	if (sysfs_find_child(identity->device_dir, "devfreq", folder, size) ||
	    sysfs_find_child(identity->device_dir, SYSFS_THOR_GRAPHICS "/devfreq", folder, size))
		return true;
	format_into(folder, size, "/sys/class/devfreq/%s", identity->bus_id);
	return identity->pci_vendor ? root_access("%s", folder) == 0 : root_exists("%s", folder);
}

static void attach(struct gpu *gpu)
{
	char folder[2 * ROOT_PATH_MAX];
	if (!find_folder(&gpu->identity, folder, sizeof(folder)))
		return;
	if (sysfs_is_closed(folder)) {
		if (!offered_role(gpu, ROLE_FREQUENCY))
			offer_blame_file(gpu, ROLE_FREQUENCY, "devfreq", folder, -EACCES);
		return;
	}
	add_source(gpu, "devfreq", 0, folder, clock_files, ARRAY_LEN(clock_files));
	add_source(gpu, "devfreq policy", LIMIT_PERIOD_NS, folder, policy_files,
		   ARRAY_LEN(policy_files));
	if (!offered_role(gpu, ROLE_BUSY))
		add_source(gpu, "devfreq load", LOAD_PERIOD_NS, folder, load_files,
			   ARRAY_LEN(load_files));
}

const struct probe devfreq_probe = { .attach = attach };
