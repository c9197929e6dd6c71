#include "metrics/analyses/verdict.h"

#include <stdlib.h>
#include <string.h>

#include "metrics/analyses/wording.h"

#define MOST_HEADLINES 16

/* "a hang, stutter and a crash", each once. */
static void say_headlines(struct finding *line, const struct run *run)
{
	const char *headlines[MOST_HEADLINES];
	size_t count = 0;
	array_for_each(const struct finding, finding, &run->findings) {
		size_t i = 0;
		while (i < count && strcmp(headlines[i], finding->headline) != 0)
			i++;
		if (i == count && count < MOST_HEADLINES)
			headlines[count++] = finding->headline;
	}
	for (size_t i = 0; i < count; i++)
		finding_say(line, "%s%s",
			    i == 0          ? ""
			    : i + 1 < count ? ", "
					    : " and ",
			    headlines[i]);
}

/* What set the rate of an app that has no finding. */
static void say_pace(struct finding *line, const struct workload *app)
{
	struct levels levels = workload_levels(app, (struct segment){ 0, app->grid.count });
	const double *level = levels.of;
	bool cpu_is_full =
		thread_is_busy(level) || level[CORES_USED] >= MOST;
	if (frames_are_paced(level) || level[INTERVAL] <= FAST_ENOUGH_MS)
		finding_say(line, ", and nothing went wrong");
	else if (app->software_driver &&
		 (level[GPU_TIME] >= MOST * level[INTERVAL] ||
		  (cpu_is_full && !(level[GPU_TIME] < level[INTERVAL] / 2))))
		finding_say(line, ", as fast as %s draws on the CPU", app->software_driver);
	else if (isnan(level[THREAD_RUNNING]))
		finding_say(line, "; with no thread times, what limits it cannot be told");
	else if (app->software_driver && !cpu_is_full)
		finding_say(line, ", with time to spare");
	else if (!app->software_driver && gpu_work_ms(level) < MOST * level[INTERVAL])
		finding_say(line, ", and neither the GPU nor any thread was full");
	else if (isnan(level[BUSY]) && !app->software_driver)
		finding_say(line, "; with no GPU busy counter, what limits it cannot be told");
	else
		finding_say(line, ", and no single limit stands out");
}

static void say_how_app_ran(struct finding *line, const struct run *run, const struct frames *app)
{
	finding_say(line, "%s ran at %s fps",
		    app->pid ? process_label(app->process, app->pid).text : "The app",
		    pretty_number(frames_per_second(app)).text);
	if (run->findings.size) {
		finding_say(line, ", with ");
		say_headlines(line, run);
	} else if (run->command.ending == COMMAND_EXITED && run->command.status != 0) {
		finding_say(line, ", but the command failed with status %d", run->command.status);
	} else {
		struct workload *workload =
			workload_create(run, gpu_of_process(run, app->pid), app);
		say_pace(line, workload);
		free(workload);
	}
}

static void say_why_not_judged(struct finding *line, const struct run *run)
{
	const struct frames *most = NULL;
	array_for_each(struct frames *const, frames, &run->frames) {
		if (frames_are_main(*frames) && (*frames)->is_judged &&
		    (!most || (*frames)->count > most->count))
			most = *frames;
	}
	if (most && most->count >= VERDICT_LEAST_FRAMES)
		finding_say(line, "its frames have no rate");
	else if (most)
		finding_say(line, "it has too few frames (%u of %d)", (unsigned)most->count,
			    VERDICT_LEAST_FRAMES);
	else if (run->submissions.size)
		finding_say(line, "work was submitted to the GPU, but no frame was presented");
	else if (run->frames.size && run->command.program)
		finding_say(line, "the command drew no frames");
	else if (run->tracks.size)
		finding_say(line, "the trace has GPU counters, but no frames");
	else
		finding_say(line, "the trace has no frames and no GPU counters");
}

char *verdict_create(const struct run *run, const struct frames *app)
{
	struct finding line = { .text = xstrdup("") };
	if (app && isfinite(frames_per_second(app))) {
		say_how_app_ran(&line, run, app);
	} else if (run->findings.size) {
		finding_say(&line, "The run had ");
		say_headlines(&line, run);
	} else {
		finding_say(&line, "How the run went cannot be told: ");
		say_why_not_judged(&line, run);
	}
	finding_say(&line, ".");
	return line.text;
}
