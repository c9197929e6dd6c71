/* An integrated GPU's power. The CPU's energy counters have a domain for the GPU beside it. */
#include "base/clock.h"
#include "probes/intel/intel.h"
#include "probes/linux/perf_group.h"

#define PMU "power"
#define PERIOD_NS (100 * NS_PER_MS)

static const struct counter_spec counters[] = {
	{ NAME_POWER, "Rise of the processor's energy counter for its GPU.", UNIT_WATT,
	  GROUP_SYSTEM, "energy / 4294967296 / t", COUNTER_DEFAULT },
};

void intel_attach_rapl(struct gpu *gpu)
{
	uint64_t config;
	if (!intel_is_integrated(gpu) || !perf_read_event(PMU, "energy-gpu", &config))
		return;
	struct source *source = perf_group_create(gpu, "RAPL", PMU, ROLE_POWER, SOURCE_HARMLESS);
	if (!source)
		return;
	source->min_period_ns = PERIOD_NS;
	perf_group_add_input(source, "energy", false);
	perf_group_add_event(source, config);
	source_add_counters(source, counters, ARRAY_LEN(counters));
}
