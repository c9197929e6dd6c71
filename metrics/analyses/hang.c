/* An app began a frame that it had not finished when the trace ended. */
#include "metrics/analyses/wording.h"

static void say_hang(struct run *run, const struct frames *frames)
{
	int64_t begin_ns = frames->last_end_ns, waited_ns = run->end_ns - begin_ns;
	struct finding *finding =
		finding_begin(run, &hang_analysis, begin_ns, gpu_of_process(run, frames->pid),
			      frames->pid, frames->process);
	say_when(finding, run, begin_ns);
	finding_say(finding, "%s stopped drawing, and had not finished another frame %s later.",
		    process_label(frames->process, frames->pid).text,
		    pretty_duration(waited_ns).text);
	finding->advice = "Next time, attach a debugger to see where its threads wait.";
	finding_cite_measure(finding, INTERVAL,
			     histogram_percentile(&frames->interval_ms.histogram, 50),
			     (double)waited_ns / 1e6);
}

/* An app that exits also stops drawing, so only a trigger for an overdue frame shows a hang. */
static void find_hangs(struct run *run)
{
	struct map apps = { 0 }; /* by pid: the struct frames of the last process to draw with it */
	array_for_each(struct frames *const, frames, &run->frames) {
		if (!frames_are_main(*frames))
			continue;
		struct map_entry *entry = map_enter(&apps, MAP_KEY((*frames)->pid, 0));
		const struct frames *other = entry->value;
		if (!other || other->last_end_ns < (*frames)->last_end_ns)
			entry->value = *frames;
	}
	array_for_each(const struct mark, mark, &run->marks) {
		struct map_entry *entry = map_search(&apps, MAP_KEY(mark->unfinished_pid, 0));
		const struct frames *frames = entry ? entry->value : NULL;
		if (mark->unfinished_pid && frames && frames->last_end_ns < mark->time_ns) {
			say_hang(run, frames);
			entry->value = NULL;
		}
	}
	map_finish(&apps, NULL);
}

const struct analysis hang_analysis = {
	.kind = "hang",
	.headline = "a hang",
	.find_in_run = find_hangs,
};
