/* One frame took far longer than those around it. */
#include "base/clock.h"
#include "metrics/analyses/analysis.h"
#include "metrics/analyses/wording.h"

#define LEAST_STALL_NS (100 * NS_PER_MS)
#define LEAST_STALL_RATIO 5

static void say_stall(struct run *run, const struct workload *workload, double usual_interval_ms)
{
	const struct frame *frame = &workload->frames->slowest;
	int64_t begin_ns =
		MAX(frame->cpu_begin_ns + frame->cpu_ns - frame->interval_ns, run->begin_ns);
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
	const struct frame *slowest = &workload->frames->slowest;
	if (slowest->interval_ns < LEAST_STALL_NS)
		return;

	/* In a slow stretch, slow frames are the rule. A stall can itself be most of a stretch. */
	int64_t begin_ns = slowest->cpu_begin_ns + slowest->cpu_ns - slowest->interval_ns;
	int64_t reach_ns = MAX(slowest->interval_ns, INT64_C(2) << workload->grid.shift);
	struct tally around =
		timeline_tally(&workload->frames->interval_ms.timeline,
			       MAX(begin_ns - 2 * reach_ns, 0), begin_ns + 3 * reach_ns);
	double stall_ms = (double)slowest->interval_ns / 1e6;
	double usual_ms =
		fmax(histogram_percentile(&workload->frames->interval_ms.histogram, 50),
		     around.weight > 2 ? (around.sum - stall_ms) / (around.weight - 1) : 0);
	if (stall_ms >= LEAST_STALL_RATIO * usual_ms)
		say_stall(run, workload, usual_ms);
}

const struct analysis stall_analysis = { .kind = "stall", .find_in_app = find_stall };
