/* A thread of the app set the frame rate, on a CPU whose clock was held down. */
#include "metrics/analyses/wording.h"

/* Makers keep the very top clock for short bursts, so a cap a little under it is normal. */
#define LOW_CAP_SHARE 0.75

static bool is_at_cap(const double *level)
{
	return !(level[CPU_FREQUENCY] < MOST * level[CPU_FREQUENCY_LIMIT]);
}

/* An x86 lowers its clock for heat or power without moving the cap. */
static enum measure clock_that_fell(const struct change *change)
{
	return change_clock_fell(change, CPU_FREQUENCY_LIMIT) && is_at_cap(change->after.of)
		       ? CPU_FREQUENCY_LIMIT
		       : CPU_FREQUENCY;
}

/* A governor does not lower the clock under a busy thread. The fall must explain half the loss. */
static bool is_throttled(const struct change *change)
{
	enum measure clock = clock_that_fell(change);
	double work_ratio = thread_work_ms(change->after.of) / thread_work_ms(change->before.of);
	return change_rose(change, INTERVAL) && change_left_cpu_limiting(change) &&
	       change_clock_fell(change, clock) &&
	       1 / change_ratio(change, clock) >= sqrt(work_ratio);
}

static bool was_throttled(const struct change *whole)
{
	const double *level = whole->after.of;
	return change_left_cpu_limiting(whole) && is_at_cap(level) &&
	       level[CPU_FREQUENCY_LIMIT] < LOW_CAP_SHARE * level[CPU_TOP_FREQUENCY];
}

static void say_thread(struct finding *finding, const struct change *change)
{
	finding_say(finding, ", and %s ran for %s of every %s.", thread_label(change).text,
		    pretty_quantity(thread_work_ms(change->after.of), "ms").text,
		    pretty_level(change, INTERVAL).text);
	finding->advice = "Check for heat or a power-saving mode, or take work off that thread.";
	if (system_reports_heat(change->after.of)) {
		finding_say(finding, " Android puts this down to heat.");
		finding->advice =
			"Take work off that thread, or cap the frame rate to make less heat.";
	}
}

static void say_throttled(struct finding *finding, const struct change *change)
{
	enum measure clock = clock_that_fell(change);
	finding_say(finding, "%s was slowed by a throttled CPU: the %s fell %s",
		    workload_label(change->workload).text, measures[clock].name,
		    pretty_span(change, clock).text);
	say_thread(finding, change);
	say_frame_rate(finding, change);
}

static void say_was_throttled(struct finding *finding, const struct change *whole)
{
	finding_say(finding, "was held back by a throttled CPU: its limit was %s of a possible %s",
		    pretty_level(whole, CPU_FREQUENCY_LIMIT).text,
		    pretty_level(whole, CPU_TOP_FREQUENCY).text);
	say_thread(finding, whole);
}

const struct analysis cpu_throttling_analysis = {
	.kind = "throttling",
	.headline = "a throttled CPU",
	.of_change = { is_throttled, say_throttled },
	.of_steady_run = { was_throttled, say_was_throttled },
	.matters = change_cost_frames,
	.subject = ABOUT_CPU,
};
