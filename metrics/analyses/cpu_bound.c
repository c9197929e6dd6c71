/* A thread of the app was busy enough to set the frame rate, and the GPU had time to spare. */
#include "metrics/analyses/wording.h"

static bool became_cpu_bound(const struct change *change)
{
	return change_rose(change, INTERVAL) && change_left_cpu_limiting(change);
}

static void say_evidence(struct finding *finding, const struct change *change)
{
	const double *level = change->after.of;
	if (app_fills_its_cores(level) && level[THREAD_RUNNING] < BUSY_THREAD_PERCENT &&
	    thread_is_busy(level))
		finding_say(finding, "its threads used %s of its %.0f cores",
			    pretty_number(level[CORES_USED]).text, level[CORES_ALLOWED]);
	else
		finding_say(finding, "%s ran for %s of every %s", thread_label(change).text,
			    pretty_quantity(thread_work_ms(level), "ms").text,
			    pretty_level(change, INTERVAL).text);

	if (change->workload->software_driver)
		finding_say(finding, ", while drawing on %s took only %s",
			    change->workload->software_driver, pretty_level(change, GPU_TIME).text);
	else if (!isnan(level[BUSY]))
		finding_say(finding, ", while the GPU was only %s busy",
			    pretty_level(change, BUSY).text);
	else if (!isnan(level[GPU_TIME]))
		finding_say(finding, ", while the GPU needed only %s",
			    pretty_level(change, GPU_TIME).text);
	finding_say(finding, ".");
	if (level[THREAD_WAITING] >= NOTABLE_WAITING_PERCENT && !app_fills_its_cores(level))
		finding_say(finding, " It also waited for a core %s of the time.",
			    pretty_level(change, THREAD_WAITING).text);
	finding->advice = "Look at that work with a CPU profiler, such as perf or simpleperf.";
}

static void say_became_cpu_bound(struct finding *finding, const struct change *change)
{
	finding_say(finding, "%s became CPU-bound: ", workload_label(change->workload).text);
	say_evidence(finding, change);
	say_frame_rate(finding, change);
}

static void say_was_cpu_bound(struct finding *finding, const struct change *whole)
{
	finding_say(finding, "was CPU-bound: ");
	say_evidence(finding, whole);
}

const struct analysis cpu_bound_analysis = {
	.kind = "cpu_bound",
	.headline = "the CPU as its limit",
	.of_change = { became_cpu_bound, say_became_cpu_bound },
	.of_steady_run = { change_left_cpu_limiting, say_was_cpu_bound },
	.matters = change_cost_frames,
};
