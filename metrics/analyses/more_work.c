/* Each frame began to ask more cycles of the GPU. */
#include "metrics/analyses/per_frame.h"
#include "metrics/analyses/wording.h"

/* A software driver has no clock, but time that it did not spend on a core is no work. */
static bool has_more_software_work(const struct change *change)
{
	const double *before = change->before.of, *after = change->after.of;
	double cpu_rise_ms =
		after[CORES_USED] * after[INTERVAL] - before[CORES_USED] * before[INTERVAL];
	return change_rose(change, GPU_TIME) &&
	       cpu_rise_ms >= (after[GPU_TIME] - before[GPU_TIME]) / 2;
}

static bool has_more_work(const struct change *change)
{
	if (!change_slowed_frames(change))
		return false;
	if (change->workload->software_driver)
		return has_more_software_work(change);

	/* Fewer frames that share the same busy time of the whole GPU need not be heavier ones. */
	const double *after = change->after.of;
	if (change->workload->counts_all_busy_time && !gpu_is_saturated(after) &&
	    !change_rose(change, BUSY) && !change_rose(change, FREQUENCY) &&
	    !(after[GPU_TIME] > change->before.of[INTERVAL]))
		return false;
	double busy_cycles = gpu_work_ms(after) / gpu_work_ms(change->before.of) *
			     change_ratio(change, FREQUENCY);
	return change_rose(change, CYCLES) && !(busy_cycles < NOTABLE_CLOCK_RATIO) &&
	       !change_is_entangled(change);
}

static bool has_passes(const struct workload *app)
{
	array_for_each(struct frames *const, frames, &app->grid.run->frames) {
		if ((*frames)->pass && (*frames)->pid == app->pid)
			return true;
	}
	return false;
}

/* Cycles are left out, since they are what the finding has already told. */
static void say_what_grew(struct finding *finding, const struct change *change)
{
	bool counted = false;
	size_t grown = 0;
	for (enum frame_amount i = AMOUNT_CYCLES + 1; i < AMOUNT_COUNT; i++) {
		double before = per_frame_amount(change->workload, i, change->before.segment);
		double after = per_frame_amount(change->workload, i, change->after.segment);
		const char *name = frame_amounts[i].name, *unit = frame_amounts[i].unit;
		counted = counted || !isnan(before + after);
		if (!(after > NOTABLE_RATIO * before))
			continue;
		finding_say(finding, "%s %s from %s to %s",
			    grown++ ? "," : " In each frame, these grew:", name,
			    pretty_quantity(before, unit).text, pretty_quantity(after, unit).text);
		finding_cite(finding, name, unit, before, after);
	}
	if (counted)
		finding_say(finding, "%s",
			    grown ? "." : " Nothing else that was counted in a frame grew.");
}

static void say_more_work(struct finding *finding, const struct change *change)
{
	finding_say(finding, "the work per frame grew: GPU time per frame went %s",
		    pretty_span(change, GPU_TIME).text);
	say_cycles(finding, change);
	finding_say(finding, ".");
	say_what_grew(finding, change);
	say_frame_rate(finding, change);
	if (change->after.of[BUSY] >= SATURATED_PERCENT && change_rose(change, INTERVAL))
		finding_say(finding, " It was then GPU-bound, with the GPU %s busy.",
			    pretty_level(change, BUSY).text);
	if (change->workload->software_driver)
		finding_say(finding, " Here the GPU is %s, which draws on the CPU.",
			    change->workload->software_driver);
	else if (isnan(change->after.of[OWN_BUSY]))
		finding_say(finding,
			    " The trace has no busy time per process to rule out another one.");
	if (has_passes(change->workload))
		finding->advice = "Compare the passes before and after, with --to and --from.";
	else if (change->workload->frames->api == FRAME_API_DISPLAY)
		finding->advice =
			"Compare the GPU's counters before and after, with --to and --from.";
	else
		finding->advice = "Record that scene with --passes to see which pass grew.";
}

const struct analysis more_work_analysis = {
	.kind = "more_work",
	.headline = "a heavier scene",
	.of_change = { has_more_work, say_more_work },
};
