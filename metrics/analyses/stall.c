/* One frame took far longer than those around it, and than any other hitch. */
#include "metrics/analyses/hitch_cause.h"
#include "metrics/analyses/wording.h"

static double milliseconds(int64_t ns)
{
	return ns == FRAME_UNKNOWN ? NAN : (double)ns / 1e6;
}

static void tell_stall(struct run *run, const struct workload *app)
{
	const struct hitch *hitch = app->hitches.stall;
	if (!hitch)
		return;
	const struct frame_times *frame = &hitch->frame;
	int64_t begin_ns = run_frame_start_ns(run, frame);
	struct finding *finding = finding_begin_for(run, &stall_analysis, begin_ns, app);
	say_when(finding, run, begin_ns);
	finding_say(finding, "a frame of %s took %s, against a usual %s.", workload_label(app).text,
		    pretty_duration(frame->interval_ns).text,
		    pretty_duration(hitch->usual_ns).text);
	const struct hitch_wording *wording = &hitch_wordings[hitch_find_cause(app, hitch)];
	if (wording->filled_by)
		finding_say(finding, " The time went to %s.", wording->filled_by);
	finding->advice = wording->advice;

	finding_cite_measure(finding, INTERVAL, milliseconds(hitch->usual_ns),
			     milliseconds(frame->interval_ns));
	finding_cite_measure(finding, CPU_TIME, NAN, milliseconds(frame->cpu_ns));
	finding_cite_measure(finding, GPU_TIME, NAN, milliseconds(frame->gpu_ns));
}

const struct analysis stall_analysis = {
	.kind = "stall",
	.headline = "a stall",
	.find_in_app = tell_stall,
};
