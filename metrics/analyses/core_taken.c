/* A thread of the app was ready to run, and other processes had its cores. */
#include "metrics/analyses/wording.h"

/* An app that fills its cores waits for its own threads. */
static bool waited_for_others(const double *level)
{
	return level[THREAD_WAITING] >= NOTABLE_WAITING_PERCENT && !app_fills_its_cores(level) &&
	       !gpu_is_saturated(level);
}

static double waiting_ms(const double *level)
{
	return fmax(level[THREAD_WAITING], 0) / 100 * level[INTERVAL];
}

static bool lost_core(const struct change *change)
{
	const double *before = change->before.of, *after = change->after.of;
	bool outgrew_frame = thread_work_ms(after) >= NOTABLE_RATIO * before[INTERVAL];
	return change_rose(change, INTERVAL) && !outgrew_frame && waited_for_others(after) &&
	       waiting_ms(after) - waiting_ms(before) >=
		       (after[INTERVAL] - before[INTERVAL]) * 0.75;
}

/* Time that is lost to waiting is measured, so a software driver needs no larger change. */
static bool matters(const struct change *change)
{
	return change->after.of[INTERVAL] > FAST_ENOUGH_MS;
}

static bool lacked_core(const struct change *whole)
{
	const double *level = whole->after.of;
	return waited_for_others(level) &&
	       (thread_is_busy(level) || level[THREAD_WAITING] >= 2 * NOTABLE_WAITING_PERCENT);
}

static void say_waiting(struct finding *finding, const struct change *change)
{
	finding_say(finding, "%s waited for a core %s of the time, and ran for %s.",
		    thread_label(change).text, pretty_level(change, THREAD_WAITING).text,
		    pretty_level(change, THREAD_RUNNING).text);
	finding->advice = "See in top what else runs, and check the app's CPU affinity and quota.";
}

static void say_lost_core(struct finding *finding, const struct change *change)
{
	finding_say(finding, "other processes took the CPU from %s: ",
		    workload_label(change->workload).text);
	say_waiting(finding, change);
	say_frame_rate(finding, change);
}

static void say_lacked_core(struct finding *finding, const struct change *whole)
{
	finding_say(finding, "shared the CPU with other processes: ");
	say_waiting(finding, whole);
	if (thread_work_ms(whole->after.of) > FAST_ENOUGH_MS)
		finding_say(finding, " With a core to itself, its work would allow up to %s fps.",
			    pretty_number(1000 / thread_work_ms(whole->after.of)).text);
}

const struct analysis core_taken_analysis = {
	.kind = "other_process",
	.headline = "other processes on its CPU",
	.of_change = { lost_core, say_lost_core },
	.of_steady_run = { lacked_core, say_lacked_core },
	.matters = matters,
	.subject = ABOUT_CPU,
};
