/* Each GT's clock, sleep and throttling, from sysfs. */
#include <ctype.h>

#include "base/clock.h"
#include "probes/intel/intel.h"
#include "probes/linux/drm_names.h"
#include "probes/linux/file_source.h"
#include "probes/offer.h"

/* The firmware changes the clock about this often. */
#define CLOCK_PERIOD_NS (10 * NS_PER_MS)
/* Idle time comes in whole milliseconds. */
#define STATE_PERIOD_NS (100 * NS_PER_MS)

enum layout {
	I915,
	I915_WITHOUT_GTS,
	XE,
	LAYOUT_COUNT
};

struct gt_file {
	const char *name;
	enum input_kind kind;
	const char *paths[LAYOUT_COUNT];
};

/* clang-format off */
#define REASON(name) \
	{ #name, INPUT_LEVEL, { "throttle_reason_" #name, NULL, "freq0/throttle/reason_" #name } }
/* clang-format on */

/* No input signals work: a GT's clock runs whenever it is awake, even if we woke it. */
static const struct gt_file clock_files[] = {
	{ "actual_mhz", INPUT_LEVEL, { "rps_act_freq_mhz", "gt_act_freq_mhz", "freq0/act_freq" } },
	{ "requested_mhz",
	  INPUT_LEVEL,
	  { "rps_cur_freq_mhz", "gt_cur_freq_mhz", "freq0/cur_freq" } },
};

static const struct gt_file state_files[] = {
	{ "limit_mhz", INPUT_LEVEL, { "rps_max_freq_mhz", "gt_max_freq_mhz", "freq0/max_freq" } },
	{ "idle_ms",
	  INPUT_TOTAL,
	  { "rc6_residency_ms", "power/rc6_residency_ms", "gtidle/idle_residency_ms" } },
	REASON(pl1),
	REASON(pl2),
	REASON(pl4),
	REASON(vr_tdc),
	REASON(thermal),
	REASON(prochot),
	REASON(ratl),
	REASON(vr_thermalert),
};

static const struct counter_spec counters[] = {
	{ NAME_FREQUENCY, "The actual clock. On Gen12 and later it is 0 while the GT sleeps.",
	  UNIT_HERTZ, GROUP_SYSTEM, "actual_mhz * 1000000", COUNTER_DEFAULT },
	{ NAME_REQUESTED_FREQUENCY, "The clock that was asked for. On xe, reading it wakes the GT.",
	  UNIT_HERTZ, GROUP_SYSTEM, "requested_mhz * 1000000", COUNTER_ON_REQUEST },
	{ NAME_FREQUENCY_LIMIT, "The highest clock that the settings allow.", UNIT_HERTZ,
	  GROUP_SYSTEM, "limit_mhz * 1000000", COUNTER_DEFAULT },
	{ "Idle residency", "Share of time asleep, in RC6 or C6. Busy time is at most the rest.",
	  UNIT_PERCENT, GROUP_SYSTEM, "idle_ms / 10 / t", COUNTER_DEFAULT },
	{ NAME_THERMAL_THROTTLING, "100 while a temperature limit lowers the clock.", UNIT_PERCENT,
	  GROUP_SYSTEM, "100 * max(thermal, prochot, ratl, vr_thermalert)", COUNTER_DEFAULT },
	{ NAME_POWER_THROTTLING, "100 while a power or current limit lowers the clock.",
	  UNIT_PERCENT, GROUP_SYSTEM, "100 * max(pl1, pl2, pl4, vr_tdc)", COUNTER_DEFAULT },
	{ "Throttled by PL1", "100 at the sustained power limit.", UNIT_PERCENT, GROUP_SYSTEM,
	  "100 * pl1", COUNTER_ON_REQUEST },
	{ "Throttled by PL2", "100 at the burst power limit.", UNIT_PERCENT, GROUP_SYSTEM,
	  "100 * pl2", COUNTER_ON_REQUEST },
	{ "Throttled by PL4", "100 at the peak power limit.", UNIT_PERCENT, GROUP_SYSTEM,
	  "100 * pl4", COUNTER_ON_REQUEST },
	{ "Throttled by regulator current", "100 at the voltage regulator's current limit.",
	  UNIT_PERCENT, GROUP_SYSTEM, "100 * vr_tdc", COUNTER_ON_REQUEST },
	{ "Throttled by temperature", "100 at the chip's temperature limit.", UNIT_PERCENT,
	  GROUP_SYSTEM, "100 * thermal", COUNTER_ON_REQUEST },
	{ "Throttled by PROCHOT", "100 while the platform signals overheating.", UNIT_PERCENT,
	  GROUP_SYSTEM, "100 * prochot", COUNTER_ON_REQUEST },
	{ "Throttled by average temperature", "100 at the running average temperature limit.",
	  UNIT_PERCENT, GROUP_SYSTEM, "100 * ratl", COUNTER_ON_REQUEST },
	{ "Throttled by regulator temperature", "100 while the voltage regulator is too hot.",
	  UNIT_PERCENT, GROUP_SYSTEM, "100 * vr_thermalert", COUNTER_ON_REQUEST },
};

static const char *const source_names[INTEL_MAX_GTS][2] = {
	{ "GT0 clock", "GT0 state" },
	{ "GT1 clock", "GT1 state" },
	{ "GT2 clock", "GT2 state" },
	{ "GT3 clock", "GT3 state" },
};

struct gt {
	unsigned number;
	enum layout layout;
	char folder[2 * ROOT_PATH_MAX];
};

bool intel_find_gt(const struct gpu *gpu, unsigned gt, char *folder, size_t size)
{
	for (unsigned tile = 0; gpu_has_driver(gpu, "xe") && tile <= gt; tile++) {
		format_into(folder, size, "%s/tile%u/gt%u", gpu->identity.device_dir, tile, gt);
		if (root_exists("%s", folder))
			return true;
	}
	format_into(folder, size, "%s/gt/gt%u", gpu->identity.card_dir, gt);
	return root_exists("%s", folder);
}

/* The first GT renders, and has the common names. The next has "GT1 frequency" and so on. */
static void add_counters(struct source *source, unsigned gt)
{
	for (size_t i = 0; i < ARRAY_LEN(counters); i++) {
		struct counter_spec spec = counters[i];
		const char *rest = spec.name + (strncmp(spec.name, "GPU ", 4) == 0 ? 4 : 0);
		char name[64];
		format_into(name, sizeof(name), "GT%u %c%s", gt, tolower((unsigned char)rest[0]),
			    rest + 1);
		if (gt > 0)
			spec.name = name;
		source_add_counters(source, &spec, 1);
	}
}

static void add_source(struct source *source, const struct gt *gt, const struct gt_file *files,
		       size_t count)
{
	for (const struct gt_file *file = files; file < files + count; file++) {
		struct file_input input = { file->name, file->paths[gt->layout],
					    .kind = file->kind };
		if (input.path)
			file_source_add(source, gt->folder, &input, 1);
	}
	add_counters(source, gt->number);
	offer_source(source);
}

static void attach_gt(struct gpu *gpu, const struct gt *gt)
{
	const char *const *names = source_names[gt->number];
	struct source *clock = file_source_create(
		gpu, names[0], gt->layout == XE ? SOURCE_WAKES_ON_READ : SOURCE_HARMLESS);
	clock->min_period_ns = CLOCK_PERIOD_NS;
	add_source(clock, gt, clock_files, ARRAY_LEN(clock_files));

	struct source *state = file_source_create(gpu, names[1], SOURCE_WAKES_ON_READ);
	state->min_period_ns = STATE_PERIOD_NS;
	add_source(state, gt, state_files, ARRAY_LEN(state_files));
}

void intel_attach_gts(struct gpu *gpu)
{
	struct gt gt = { .layout = gpu_has_driver(gpu, "xe") ? XE : I915 };
	for (; gt.number < INTEL_MAX_GTS; gt.number++) {
		if (intel_find_gt(gpu, gt.number, gt.folder, sizeof(gt.folder))) {
			attach_gt(gpu, &gt);
		} else if (gt.number == 0 && gt.layout == I915) {
			struct gt whole = { .layout = I915_WITHOUT_GTS };
			format_into(whole.folder, sizeof(whole.folder), "%s",
				    gpu->identity.card_dir);
			attach_gt(gpu, &whole);
		}
	}
}
