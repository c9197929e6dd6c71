/* One frame took far longer than those around it. */
#include "base/clock.h"
#include "metrics/analyses/analysis.h"
#include "metrics/analyses/wording.h"

#define LEAST_STALL_NS (100 * NS_PER_MS)
#define LEAST_STALL_RATIO 5
#define WARM_UP_FRAMES 4

static void say_stall(struct run *run, const struct workload *workload, const struct hitch *hitch)
{
	const struct frame_times *frame = &hitch->frame;
	double usual_interval_ms = (double)hitch->usual_ns / 1e6;
	int64_t begin_ns = MAX(frame_end_ns(frame) - frame->interval_ns, run->begin_ns);
	struct finding *finding = finding_begin(run, stall_analysis.kind, begin_ns,
						workload->gpu_id, workload->pid, workload->process);
	say_when(finding, run, begin_ns, begin_ns);
	finding_say(
		finding, "the longest frame of %s took %s, against a usual %s. Its CPU time was %s",
		workload_label(workload).text, pretty_duration(frame->interval_ns).text,
		pretty_quantity(usual_interval_ms, "ms").text, pretty_duration(frame->cpu_ns).text);
	finding_cite(finding, measure_names[INTERVAL], usual_interval_ms,
		     (double)frame->interval_ns / 1e6);
	finding_cite(finding, measure_names[CPU_TIME], NAN, (double)frame->cpu_ns / 1e6);
	if (frame->gpu_ns >= 0) {
		finding_say(finding, " and its GPU time %s", pretty_duration(frame->gpu_ns).text);
		finding_cite(finding, measure_names[GPU_TIME], NAN, (double)frame->gpu_ns / 1e6);
	}
	finding_say(finding, ".");
}

static void find_stall(struct run *run, const struct workload *workload)
{
	const struct hitch *longest = NULL;
	array_for_each(const struct hitch, hitch, &workload->frames->pacing.hitches) {
		if (hitch->frames_before >= WARM_UP_FRAMES &&
		    (!longest || hitch->frame.interval_ns > longest->frame.interval_ns))
			longest = hitch;
	}
	if (longest && longest->frame.interval_ns >=
			       MAX(LEAST_STALL_NS, LEAST_STALL_RATIO * longest->usual_ns))
		say_stall(run, workload, longest);
}

const struct analysis stall_analysis = { .kind = "stall", .find_in_app = find_stall };
