/*
 * Engine busy time for the whole device, from perf events. The clock and idle time come from sysfs
 * instead: that takes no privilege, and the two drivers' events for them differ in meaning.
 */
#include "base/clock.h"
#include "probes/intel/intel.h"
#include "probes/linux/drm_names.h"
#include "probes/linux/perf_group.h"
#include "probes/linux/process.h"

/* A read takes each engine's lock, or on xe asks the firmware. */
#define BUSY_PERIOD_NS (50 * NS_PER_MS)

/* In the order of both drivers' class numbers. */
static const struct engine_class {
	const char *key;
	const char *counter;
	unsigned max_instances;
} classes[] = {
	{ "rcs", NAME_RENDER_BUSY, 1 },  { "bcs", NAME_COPY_BUSY, 9 },
	{ "vcs", NAME_VIDEO_BUSY, 8 },   { "vecs", NAME_VIDEO_ENHANCE_BUSY, 4 },
	{ "ccs", NAME_COMPUTE_BUSY, 4 },
};

/* This and add_xe_class define the class's key as its busy share, unless the GPU lacks it. */
static bool add_i915_class(struct source *source, const char *pmu, const struct engine_class *type)
{
	char input[16], text[64];
	format_into(input, sizeof(input), "%s_ns", type->key);
	unsigned count = 0;
	for (unsigned instance = 0; instance < type->max_instances; instance++) {
		uint64_t config;
		format_into(text, sizeof(text), "%s%u-busy", type->key, instance);
		if (!perf_read_event(pmu, text, &config))
			continue;
		if (count++ == 0)
			perf_group_add_input(source, input, true);
		perf_group_add_event(source, config);
	}
	format_into(text, sizeof(text), "%s / %u / 1000000000 / t", input, count);
	return source_define(source, type->key, text);
}

/* xe lists classes but not their engines, so each that may exist is tried when the group opens. */
static bool add_xe_ticks(struct source *source, const char *pmu, const struct engine_class *type,
			 const char *kind, bool signals_work)
{
	char name[32], folder[2 * ROOT_PATH_MAX];
	uint64_t event;
	format_into(name, sizeof(name), "engine-%s-ticks", kind);
	if (!perf_read_event(pmu, name, &event))
		return false;

	bool is_present = false;
	format_into(name, sizeof(name), "%s_%s", type->key, kind);
	for (unsigned gt = 0; gt < INTEL_MAX_GTS; gt++) {
		if (!intel_find_gt(source->gpu, gt, folder, sizeof(folder)) ||
		    !root_exists("%s/engines/%s", folder, type->key))
			continue;
		if (!is_present)
			perf_group_add_input(source, name, signals_work);
		is_present = true;
		uint64_t engines = event | (uint64_t)(type - classes) << 20 | (uint64_t)gt << 60;
		for (uint64_t instance = 0; instance < type->max_instances; instance++)
			perf_group_add_event(source, engines | instance << 12);
	}
	return is_present;
}

static bool add_xe_class(struct source *source, const char *pmu, const struct engine_class *type,
			 bool signals_work)
{
	/* Busy seconds over t, like i915's, so that it counts as a rate over wall time. */
	char formula[64];
	format_into(formula, sizeof(formula), "%s_active / (%s_total / t) / t", type->key,
		    type->key);
	return add_xe_ticks(source, pmu, type, "active", signals_work) &&
	       add_xe_ticks(source, pmu, type, "total", false) &&
	       source_define(source, type->key, formula);
}

static void add_busy_counter(struct source *source, const char *name, const char *description,
			     const char *share, bool is_default)
{
	char full_name[64], formula[96];
	format_into(full_name, sizeof(full_name), "%s%s", name, is_default ? "" : " (PMU)");
	format_into(formula, sizeof(formula), "100 * max(0%s)", share);
	struct counter_spec spec = {
		full_name,    description, UNIT_PERCENT,
		GROUP_SYSTEM, formula,     is_default ? COUNTER_DEFAULT : COUNTER_ON_REQUEST,
	};
	source_add_counters(source, &spec, 1);
}

void intel_attach_pmu(struct gpu *gpu)
{
	bool is_xe = gpu_has_driver(gpu, "xe");
	char pmu[96] = "i915";
	if (is_xe || !intel_is_integrated(gpu))
		format_into(pmu, sizeof(pmu), "%s_%s", gpu->identity.driver, gpu->identity.bus_id);
	for (char *colon; (colon = strchr(pmu, ':'));)
		*colon = '_';

	struct source *source =
		perf_group_create(gpu, "engine PMU", pmu, ROLE_BUSY,
				  is_xe ? SOURCE_AWAKE_WHILE_OPEN : SOURCE_HARMLESS);
	if (!source)
		return;
	source->min_period_ns = BUSY_PERIOD_NS;

	/* xe's events keep the GT awake between frames, so fdinfo serves wherever it can. */
	bool is_default = !is_xe || !process_all_are_readable();
	char shares[ARRAY_LEN(classes) * sizeof(", vecs")] = "";
	for (const struct engine_class *type = classes; type < classes + ARRAY_LEN(classes);
	     type++) {
		if (!(is_xe ? add_xe_class(source, pmu, type, is_default)
			    : add_i915_class(source, pmu, type)))
			continue;
		char *share = shares + strlen(shares);
		format_into(share, sizeof(", vecs"), ", %s", type->key);
		add_busy_counter(
			source, type->counter,
			"Share of time in which the average engine of this class had work.", share,
			is_default);
	}
	if (shares[0])
		add_busy_counter(source, NAME_BUSY,
				 "Share of time in which the busiest class of engines had work.",
				 shares, is_default);
	else
		source_destroy(source);
}
