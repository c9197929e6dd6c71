/* A GPU's runtime power state, as a counter. */
#include "base/clock.h"
#include "probes/linux/file_source.h"
#include "probes/linux/runtime_pm.h"
#include "probes/probe.h"

#define SLOW_STATE_PERIOD_NS (100 * NS_PER_MS)

static void attach(struct gpu *gpu)
{
	static const struct file_input status = { "awake", "power/runtime_status",
						  .parse = runtime_pm_parse_awake };
	static const struct counter_spec awake = {
		NAME_AWAKE, "1 while the GPU is powered, 0 while it is runtime-suspended.",
		UNIT_NONE,  GROUP_SYSTEM,
		"awake",    COUNTER_DEFAULT,
	};

	if (gpu->power.status_fd < 0)
		return;
	struct source *source = file_source_create(gpu, "runtime PM", SOURCE_HARMLESS);
	/* The state of a GPU that takes seconds to fall asleep need not be read at each tick. */
	if (!gpu->power.autosuspend_ns || gpu->power.autosuspend_ns >= NS_PER_S)
		source->min_period_ns = SLOW_STATE_PERIOD_NS;
	file_source_add(source, gpu->identity.device_dir, &status, 1);
	source_add_counters(source, &awake, 1);
}

const struct probe runtime_pm_probe = { .attach = attach };
