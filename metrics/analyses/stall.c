/* One frame took far longer than those around it, and than any other hitch. */
#include "metrics/analyses/analysis.h"
#include "metrics/analyses/hitch_cause.h"
#include "metrics/analyses/hitches.h"
#include "metrics/analyses/wording.h"

static double milliseconds(int64_t ns)
{
	return ns == FRAME_UNKNOWN ? NAN : (double)ns / 1e6;
}

static void say_stall(struct run *run, const struct workload *app, const struct hitch *hitch)
{
	const struct frame_times *frame = &hitch->frame;
	int64_t begin_ns = run_frame_start_ns(run, frame);
	struct finding *finding = finding_begin(run, stall_analysis.kind, begin_ns, app->gpu_id,
						app->pid, app->process);
	say_when(finding, run, begin_ns, begin_ns);
	finding_say(finding, "a frame of %s took %s, against a usual %s.", workload_label(app).text,
		    pretty_duration(frame->interval_ns).text,
		    pretty_duration(hitch->usual_ns).text);
	const struct hitch_wording *wording = &hitch_wordings[hitch_find_cause(app, hitch)];
	if (wording->filled_by)
		finding_say(finding, " The time went to %s.", wording->filled_by);
	finding->advice = wording->advice;

	finding_cite(finding, measure_names[INTERVAL], milliseconds(hitch->usual_ns),
		     milliseconds(frame->interval_ns));
	finding_cite(finding, measure_names[CPU_TIME], NAN, milliseconds(frame->cpu_ns));
	finding_cite(finding, measure_names[GPU_TIME], NAN, milliseconds(frame->gpu_ns));
}

static void find_stall(struct run *run, const struct workload *app)
{
	struct hitch_study study = hitches_study(&app->frames->pacing);
	if (study.stall)
		say_stall(run, app, study.stall);
	array_finish(&study.stutter);
}

const struct analysis stall_analysis = {
	.kind = "stall",
	.headline = "a stall",
	.find_in_app = find_stall,
};
