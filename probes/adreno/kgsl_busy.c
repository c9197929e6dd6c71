#include "probes/adreno/kgsl_busy.h"

#include <errno.h>

#include "base/clock.h"
#include "base/parse.h"
#include "probes/adreno/kgsl_abi.h"
#include "probes/adreno/kgsl_window.h"
#include "probes/linux/file_source.h"
#include "probes/offer.h"

#define SOURCE_NAME "KGSL busy time"

bool kgsl_parse_clock_stats(const char *text, int64_t *busy_ns)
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

static bool add_clock_stats(struct gpu *gpu)
{
	static const struct file_input file = { "busy_ns", "gpu_clock_stats", INPUT_BUSY_NS,
						.parse = kgsl_parse_clock_stats };
	static const struct counter_spec busy = {
		NAME_BUSY,
		"Share of wall time in which the GPU had work.",
		UNIT_PERCENT,
		GROUP_SYSTEM,
		"busy_ns / (1e7 * t)",
		COUNTER_DEFAULT,
	};
	struct source *source = file_source_create(gpu, SOURCE_NAME, SOURCE_HARMLESS);
	file_source_add(source, KGSL_SYSFS, &file, 1);
	return offer_counters(source, &busy, 1);
}

bool kgsl_add_busy(struct gpu *gpu)
{
	int64_t scales;
	if (root_read_integer(&scales, KGSL_SYSFS "/pwrscale") == 0 && !scales) {
		offer_blame(gpu, ROLE_BUSY,
			    gpu_add_obstacle(
				    gpu, SOURCE_NAME, "as root: echo 1 > " KGSL_SYSFS "/pwrscale",
				    "the driver keeps no busy time while clock scaling is off"));
		return false;
	}
	/* Closed files get one obstacle, from the caller. */
	if (root_access(KGSL_SYSFS "/gpu_clock_stats") != -EACCES && add_clock_stats(gpu))
		return true;
	if (root_access(KGSL_SYSFS "/gpubusy") != -EACCES)
		kgsl_add_busy_window(gpu);
	return false;
}
