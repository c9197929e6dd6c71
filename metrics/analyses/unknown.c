/* Frames got worse, and no other analysis can say why. */
#include "metrics/analyses/analysis.h"
#include "metrics/analyses/wording.h"

static bool got_worse(const struct change *change)
{
	bool is_saving_power =
		!change_rose(change, INTERVAL) && change_clock_fell(change, FREQUENCY);
	return change_hurt_frames(change) && !is_saving_power;
}

static void say_unknown(struct finding *finding, const struct change *change)
{
	const double *after = change->after.of;
	bool is_on_gpu = change_rose(change, GPU_TIME);
	if (is_on_gpu) {
		finding_say(finding, "GPU time per frame rose %s",
			    pretty_span(change, GPU_TIME).text);
		say_cycles(finding, change);
	} else {
		finding_say(finding, "the time between frames rose %s",
			    pretty_span(change, INTERVAL).text);
	}
	finding_say(finding, ".");
	say_frame_rate(finding, change);

	finding_say(finding, " The data cannot tell why: ");
	if (isnan(after[GPU_TIME]))
		finding_say(finding, "the trace has no GPU time per frame.");
	else if (is_on_gpu && change_is_entangled(change))
		finding_say(finding,
			    "CPU time rose too, and no busy counter says which was waiting.");
	else if (is_on_gpu && isnan(after[FREQUENCY]))
		finding_say(finding,
			    "without the GPU's frequency, more work and throttling look alike.");
	else if (change_clock_fell(change, FREQUENCY))
		finding_say(finding, "the frequency fell %s, which may be the cause or the effect.",
			    pretty_span(change, FREQUENCY).text);
	else if (is_on_gpu)
		finding_say(finding,
			    "the GPU was not busy for longer, so it may have been waiting.");
	else
		finding_say(finding,
			    "neither CPU nor GPU time accounts for it, so the app may be waiting.");
}

const struct analysis unknown_analysis = {
	.kind = "unknown",
	.of_change = { got_worse, say_unknown },
};
