#include "metrics/analyses/verdict.h"

#include <stdlib.h>

#include "metrics/analyses/wording.h"

#define MOST_HEADLINES 16
#define NO_THREAD_TIMES "; with no thread times, what limits it cannot be told"

static bool concerns(const struct finding *finding, const struct frames *app)
{
	return !app || !finding->pid || finding->pid == app->pid;
}

/* Says "a hang, stutter and a crash", each once. With an app, other processes' are left out. */
static void say_headlines(struct finding *line, const struct run *run, const struct frames *app)
{
	const char *headlines[MOST_HEADLINES];
	size_t count = 0;
	array_for_each(const struct finding, finding, &run->findings) {
		size_t i = 0;
		while (i < count && strcmp(headlines[i], finding->headline) != 0)
			i++;
		if (i == count && count < MOST_HEADLINES && concerns(finding, app))
			headlines[count++] = finding->headline;
	}
	for (size_t i = 0; i < count; i++) {
		const char *joint = i + 1 < count ? ", " : " and ";
		finding_say(line, "%s%s", i ? joint : "", headlines[i]);
	}
}

static void say_software_pace(struct finding *line, const char *driver, const double *level)
{
	double drawing_share = level[GPU_TIME] / level[INTERVAL];
	bool cpu_is_full = thread_is_busy(level) || level[CORES_USED] >= MOST;
	if (drawing_share >= MOST || (cpu_is_full && !(drawing_share < 0.5)))
		finding_say(line, ", as fast as %s draws on the CPU", driver);
	else if (!cpu_is_full && !(drawing_share >= 0.5))
		finding_say(line, "%s",
			    threads_are_known(level) ? ", with time to spare" : NO_THREAD_TIMES);
	else
		finding_say(line, ", and no single limit stands out");
}

/* What set the rate of an app that has no finding. */
static void say_pace(struct finding *line, const struct workload *app)
{
	struct levels levels = workload_levels(app, (struct segment){ 0, app->grid.count });
	const double *level = levels.of;
	if (frames_are_paced(level) && gpu_is_saturated(level))
		finding_say(line, ", with little of the GPU to spare");
	else if (frames_are_paced(level) && thread_is_busy(level))
		finding_say(line, ", with a thread that works or spins nearly all the time");
	else if (frames_are_paced(level) || level[INTERVAL] <= FAST_ENOUGH_MS)
		finding_say(line, ", and nothing went wrong");
	else if (isnan(level[THREAD_RUNNING]))
		finding_say(line, NO_THREAD_TIMES);
	else if (app->software_driver)
		say_software_pace(line, app->software_driver, level);
	else if (gpu_work_ms(level) < MOST * level[INTERVAL])
		finding_say(line, "%s",
			    threads_are_known(level)
				    ? ", and neither the GPU nor any thread was full"
				    : NO_THREAD_TIMES);
	else if (isnan(level[BUSY]))
		finding_say(line, "; with no GPU busy counter, what limits it cannot be told");
	else
		finding_say(line, ", and no single limit stands out");
}

static void say_how_app_ran(struct finding *line, const struct run *run, const struct frames *app)
{
	size_t own_count = 0;
	array_for_each(const struct finding, finding, &run->findings)
		own_count += concerns(finding, app);
	finding_say(line, "%s ran at %s fps",
		    app->pid ? process_label(app->process, app->pid).text : "The app",
		    pretty_number(frames_per_second(app)).text);
	if (own_count) {
		finding_say(line, ", with ");
		say_headlines(line, run, app);
	} else if (run->findings.size) {
		finding_say(line, ", but another process ran with ");
		say_headlines(line, run, NULL);
	} else if (run->command.ending == COMMAND_EXITED && run->command.status != 0) {
		finding_say(line, ", but the command failed with status %d", run->command.status);
	} else {
		struct workload *workload = workload_create(run, gpu_of_frames(run, app), app);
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
		say_headlines(&line, run, NULL);
	} else {
		finding_say(&line, "How the run went cannot be told: ");
		say_why_not_judged(&line, run);
	}
	finding_say(&line, ".");
	return line.text;
}
