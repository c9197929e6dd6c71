/* Frames were lost, and no other analysis can say why. */
#include "metrics/analyses/wording.h"

#define RECORD_MORE "Run `gputap doctor` on that device to see what it can record."
#define RECORD_THREADS "Use `gputap record` with its default counters, which have those."

static bool got_slower(const struct change *change)
{
	return change_rose(change, INTERVAL);
}

static bool is_on_gpu(const struct change *change)
{
	/* The whole GPU's time per frame also rises when an app only draws less often. */
	return change_rose(change, GPU_TIME) &&
	       (!change->workload->counts_all_busy_time || gpu_is_saturated(change->after.of));
}

static void say_lack(struct finding *finding, const char *lack, const char *advice)
{
	finding_say(finding, " The data cannot tell why: %s.", lack);
	finding->advice = advice;
}

static void say_what_is_missing(struct finding *finding, const struct change *change)
{
	const double *after = change->after.of;
	if (isnan(after[GPU_TIME]) && change->workload->software_driver)
		say_lack(finding,
			 "the driver gives no GPU time, so its drawing and the app's work look "
			 "alike",
			 "Record on a GPU, or with GALLIUM_DRIVER=softpipe.");
	else if (isnan(after[GPU_TIME]) && !change_clock_fell(change, FREQUENCY))
		say_lack(finding,
			 "the trace has neither GPU time per frame nor the GPU's busy time",
			 RECORD_MORE);
	else if (is_on_gpu(change) && change->workload->software_driver)
		say_lack(finding,
			 "the driver draws on the CPU, so more work and a slower CPU look alike",
			 "Record again on a quiet machine.");
	else if (is_on_gpu(change) && change_is_entangled(change))
		say_lack(finding, "CPU time rose too, and no busy counter says which was waiting",
			 RECORD_MORE);
	else if (is_on_gpu(change) && isnan(after[FREQUENCY]) && system_reports_heat(after))
		say_lack(finding,
			 "the trace lacks the GPU's frequency, but Android reports heat, so "
			 "throttling is likely",
			 "Let the phone cool, and record the same scene again.");
	else if (is_on_gpu(change) && isnan(after[FREQUENCY]))
		say_lack(finding,
			 "without the GPU's frequency, more work and throttling look alike",
			 "Record the slow scene again on a cool device: throttling would then be "
			 "gone.");
	else if (isnan(after[THREAD_RUNNING]) && change_clock_fell(change, CPU_FREQUENCY_LIMIT))
		say_lack(finding,
			 "the CPU's frequency limit fell too, but the trace has no thread times to "
			 "show that the app needed more",
			 RECORD_THREADS);
	else if (isnan(after[THREAD_RUNNING]) && !is_on_gpu(change) && !isnan(after[GPU_TIME]))
		say_lack(finding,
			 "without the times of its threads, CPU work and waiting look alike",
			 RECORD_THREADS);
	else if (change_clock_fell(change, FREQUENCY))
		say_lack(finding,
			 "the GPU's frequency fell too, which may be the cause or the effect",
			 "Record again with the GPU's busy time, temperature and frequency limit.");
	else if (gpu_is_saturated(after) || thread_is_busy(after))
		say_lack(finding,
			 "the GPU or a thread was full, but its work did not grow to match",
			 "Record again with nothing else running.");
	else if (!threads_are_known(after))
		say_lack(finding,
			 "without the times of its threads, a limiter, a busy worker and a taken "
			 "core look alike",
			 RECORD_THREADS);
	else
		say_lack(finding,
			 "neither the GPU nor any one thread was full, so the app was waiting",
			 "Look for a frame limiter, a change of refresh rate, a lock or slow I/O.");
}

static void say_unknown(struct finding *finding, const struct change *change)
{
	if (is_on_gpu(change)) {
		finding_say(finding, "GPU time per frame rose %s",
			    pretty_span(change, GPU_TIME).text);
		say_cycles(finding, change);
	} else {
		finding_say(finding, "the time between frames rose %s",
			    pretty_span(change, INTERVAL).text);
	}
	finding_say(finding, ".");
	say_frame_rate(finding, change);
	say_what_is_missing(finding, change);
}

const struct analysis unknown_analysis = {
	.kind = "unknown",
	.headline = "an unexplained slowdown",
	.of_change = { got_slower, say_unknown },
	.matters = change_cost_frames,
};
