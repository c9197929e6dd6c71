/* The app's CPU time set the frame rate, and the GPU had time to spare. */
#include "metrics/analyses/analysis.h"
#include "metrics/analyses/wording.h"

static bool gpu_waits_for_cpu(const double *level)
{
	return gpu_work_ms(level) < MOST * level[CPU_TIME];
}

static bool became_cpu_bound(const struct change *change)
{
	/* A frame that just misses the display's refresh waits for the whole of the next. */
	const double *after = change->after.of;
	bool sets_pace = after[CPU_TIME] >= MOST * after[INTERVAL] ||
			 after[CPU_TIME] > change->before.of[INTERVAL];
	return change_rose(change, INTERVAL) && change_rose(change, CPU_TIME) && sets_pace &&
	       gpu_waits_for_cpu(after);
}

static bool was_cpu_bound(const struct change *whole)
{
	const double *level = whole->after.of;
	return level[CPU_TIME] >= MOST * level[INTERVAL] && gpu_waits_for_cpu(level);
}

static void say_gpu_slack(struct finding *finding, const struct change *change)
{
	if (isnan(change->after.of[BUSY]))
		finding_say(finding, " while the GPU needed only %s.",
			    pretty_level(change, GPU_TIME).text);
	else
		finding_say(finding, " while the GPU was only %s busy.",
			    pretty_level(change, BUSY).text);
}

static void say_became_cpu_bound(struct finding *finding, const struct change *change)
{
	finding_say(finding, "frames became CPU-bound: CPU time per frame rose %s",
		    pretty_span(change, CPU_TIME).text);
	say_gpu_slack(finding, change);
	say_frame_rate(finding, change);
}

static void say_was_cpu_bound(struct finding *finding, const struct change *whole)
{
	finding_say(finding, "was CPU-bound: CPU time, with any waits in it, took %s of every %s",
		    pretty_level(whole, CPU_TIME).text, pretty_level(whole, INTERVAL).text);
	say_gpu_slack(finding, whole);
}

const struct analysis cpu_bound_analysis = {
	.kind = "cpu_bound",
	.of_change = { became_cpu_bound, say_became_cpu_bound },
	.of_steady_run = { was_cpu_bound, say_was_cpu_bound },
};
