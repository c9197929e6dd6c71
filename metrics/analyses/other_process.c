/* Another process took the GPU's time from the app. */
#include "metrics/analyses/wording.h"

#define ADVICE "Stop that process, or give it another GPU, and record again."

/* Without frames, only the app's own share shows that it wanted more than it got. */
static bool lost_share_to_rival(const struct change *change)
{
	const double *after = change->after.of;
	bool is_full = gpu_is_saturated(after) ||
		       after[OWN_BUSY] + change->rival.after >= SATURATED_PERCENT;
	return change_ratio(change, OWN_BUSY) <= 1 / NOTABLE_RATIO && is_full &&
	       after[OWN_BUSY] > 0 && change_has_rival(change);
}

static bool lost_gpu_to_other(const struct change *change)
{
	const double *before = change->before.of, *after = change->after.of;
	if (isnan(after[INTERVAL]))
		return lost_share_to_rival(change);
	if (!change_slowed_frames(change))
		return false;
	if (change->rival.track)
		return change_has_rival(change);

	/* With no word on other processes: the GPU is full, and more and more not with this app. */
	double unexplained_before = before[BUSY] - 100 * before[GPU_TIME] / before[INTERVAL];
	double unexplained_after = after[BUSY] - 100 * after[GPU_TIME] / after[INTERVAL];
	return gpu_is_saturated(after) &&
	       unexplained_after - fmax(unexplained_before, 0) >= NOTABLE_RIVAL_PERCENT;
}

static bool shared_gpu(const struct change *whole)
{
	return gpu_is_saturated(whole->after.of) && change_has_rival(whole);
}

static struct process_label rival_label(const struct change *change)
{
	return process_label(change->rival.track->process, change->rival.track->pid);
}

static void say_lost_gpu(struct finding *finding, const struct change *change)
{
	if (change->rival.track)
		finding_say(finding, "another process took the GPU: the share of %s rose %s",
			    rival_label(change).text,
			    pretty_from_to(change->rival.before, change->rival.after, "%").text);
	else
		finding_say(
			finding,
			"another process took the GPU: it was %s busy, but only %.0f %% with %s",
			pretty_level(change, BUSY).text,
			100 * change->after.of[GPU_TIME] / change->after.of[INTERVAL],
			workload_label(change->workload).text);
	if (change_rose(change, GPU_TIME))
		finding_say(finding, ", and GPU time per frame %s",
			    pretty_span(change, GPU_TIME).text);
	else if (!change->workload->frames)
		finding_say(finding, ", and that of %s fell %s",
			    workload_label(change->workload).text,
			    pretty_span(change, OWN_BUSY).text);
	finding_say(finding, ".");
	say_frame_rate(finding, change);
	finding->advice =
		change->rival.track ? ADVICE : "Close other apps that draw, and record again.";
}

static void say_shared_gpu(struct finding *finding, const struct change *whole)
{
	finding_say(finding, "shared a full GPU with %s, which took %s of it.",
		    rival_label(whole).text, pretty_quantity(whole->rival.after, "%").text);
	finding->advice = ADVICE;
}

const struct analysis other_process_analysis = {
	.kind = "other_process",
	.headline = "another process on its GPU",
	.of_change = { lost_gpu_to_other, say_lost_gpu },
	.of_steady_run = { shared_gpu, say_shared_gpu },
};
