/* Each frame began to ask more cycles of the GPU. */
#include "metrics/analyses/analysis.h"
#include "metrics/analyses/wording.h"

static bool has_more_work(const struct change *change)
{
	double busy_cycles = gpu_work_ms(change->after.of) / gpu_work_ms(change->before.of) *
			     change_ratio(change, FREQUENCY);
	return change_hurt_frames(change) && change_rose(change, CYCLES) &&
	       !(busy_cycles < NOTABLE_CLOCK_RATIO) && !change_is_entangled(change);
}

static void say_more_work(struct finding *finding, const struct change *change)
{
	finding_say(finding, "the work per frame grew: GPU time per frame went %s",
		    pretty_span(change, GPU_TIME).text);
	say_cycles(finding, change);
	finding_say(finding, ".");
	say_frame_rate(finding, change);
	if (change->after.of[BUSY] >= SATURATED_PERCENT && change_rose(change, INTERVAL))
		finding_say(finding, " It was then GPU-bound, with the GPU %s busy.",
			    pretty_level(change, BUSY).text);
	if (isnan(change->after.of[OWN_BUSY]))
		finding_say(finding,
			    " The trace has no busy time per process to rule out another one.");
}

const struct analysis more_work_analysis = {
	.kind = "more_work",
	.of_change = { has_more_work, say_more_work },
};
