#include "metrics/analyses/analyses.h"

#include "metrics/analyses/change_search.h"
#include "metrics/analyses/per_frame.h"
#include "metrics/analyses/verdict.h"
#include "metrics/analyses/wording.h"
#include "metrics/sort.h"

#define MOST_APPS 3
#define MOST_GPUS 64
#define MOST_CHANGES 4 /* of one app */

/* A change, or a steady run, gets the first explanation that fits. */
static const struct analysis *const analyses[] = {
	&throttling_analysis,     /* the clock was held down */
	&core_taken_analysis,     /* a thread of the app waited for a core */
	&cpu_throttling_analysis, /* the CPU's clock was held down */
	&cpu_bound_analysis,      /* the GPU waited for the app */
	&other_process_analysis,  /* the app waited for the GPU, which worked for another */
	&more_work_analysis,      /* frames asked more of the GPU */
	&gpu_bound_analysis,      /* the app's own work filled the GPU */
	&unknown_analysis,        /* frames got worse for none of those reasons */
	&bottleneck_analysis,     /* what bound a GPU that was the limit */
	&stall_analysis,          /* one very long frame */
	&stutter_analysis,        /* many hitches, or uneven pacing */
	&hang_analysis,           /* a frame that never ended */
	&memory_growth_analysis,  /* memory that is never given back */
	&gpu_lost_analysis,       /* a GPU was reset, or went away */
	&crash_analysis,          /* the command died */
};

static const struct analysis *cause_of_change(const struct change *change)
{
	for (size_t i = 0; i < ARRAY_LEN(analyses); i++) {
		if (analyses[i]->of_change.fits && analyses[i]->of_change.fits(change))
			return analyses[i];
	}
	return NULL;
}

const char *analyses_find_kind(const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_LEN(analyses); i++) {
		const char *kind = analyses[i]->kind;
		if (strlen(kind) == length && strncasecmp(kind, name, length) == 0)
			return kind;
	}
	return NULL;
}

bool analyses_need_frames(const char *kind)
{
	for (size_t i = 0; i < ARRAY_LEN(analyses); i++) {
		if (strcmp(analyses[i]->kind, kind) == 0 &&
		    (analyses[i]->subject == ABOUT_GPU || analyses[i]->subject == ABOUT_RUN))
			return false;
	}
	return true;
}

static bool matters(const struct change *change)
{
	if (change->cause->matters)
		return change->cause->matters(change);
	return isnan(change->after.of[INTERVAL]) || change_hurt_frames(change);
}

static bool is_told_for_other_app(const struct run *run, const struct change *change)
{
	array_for_each(const struct finding, finding, &run->findings) {
		if (change->cause->subject == ABOUT_GPU && finding->kind == change->cause->kind &&
		    finding->gpu_id == change->workload->gpu_id &&
		    finding->pid != change->workload->pid)
			return true;
	}
	return false;
}

static void tell_change(struct run *run, const struct change *change)
{
	if (is_told_for_other_app(run, change))
		return;
	struct finding *finding =
		finding_begin_for(run, change->cause, change->first_ns, change->workload);
	if (finding->gpu_id != NO_GPU && gpu_of_process(run, 0) == NO_GPU)
		finding_say(finding, "GPU %d: ", (int)finding->gpu_id);
	say_when(finding, run, change->last_ns);
	change->cause->of_change.say(finding, change);
	if (change->undone_ns)
		finding_say(finding, " It lasted until %s.",
			    run_moment(run, change->undone_ns).text);
	finding_cite_levels(finding, change, false);
}

static void tell_steady_limit(struct run *run, const struct workload *app)
{
	struct levels levels = workload_levels(app, (struct segment){ 0, app->grid.count });
	/* Waiting for a display can look like work, since some drivers spin meanwhile. */
	bool lacks_frames = frames_fall_short(levels.of);
	struct change whole = {
		.workload = app,
		.before = levels,
		.after = levels,
		.rival = workload_rival(app, (struct segment){ 0, 0 }, levels.segment),
		.first_ns = grid_time(&app->grid, levels.segment.first),
	};
	for (size_t i = 0; i < ARRAY_LEN(analyses) && !whole.cause; i++) {
		const struct analysis *analysis = analyses[i];
		if ((lacks_frames || analysis->subject == ABOUT_GPU) &&
		    analysis->of_steady_run.fits && analysis->of_steady_run.fits(&whole))
			whole.cause = analysis;
	}
	if (!whole.cause || is_told_for_other_app(run, &whole))
		return;

	struct finding *finding = finding_begin_for(run, whole.cause, whole.first_ns, app);
	if (isnan(levels.of[INTERVAL]))
		finding_say(finding, "GPU %d ", (int)app->gpu_id);
	else
		finding_say(finding, "At %s fps, %s ",
			    pretty_number(1000 / levels.of[INTERVAL]).text,
			    workload_label(app).text);
	whole.cause->of_steady_run.say(finding, &whole);
	finding_cite_levels(finding, &whole, true);
}

static void analyse_workload(struct run *run, int32_t gpu_id, struct frames *frames)
{
	struct workload *workload = workload_create(run, gpu_id, frames);
	if (frames) {
		frames->work = per_frame_work(workload);
		workload->hitches = hitches_study(&frames->pacing);
	}
	struct array changes = changes_find(workload, cause_of_change);
	size_t told = 0;
	array_for_each(const struct change, change, &changes) {
		if (matters(change) && told++ < MOST_CHANGES)
			tell_change(run, change);
	}
	if (!told)
		tell_steady_limit(run, workload);
	for (size_t i = 0; i < ARRAY_LEN(analyses); i++) {
		if (analyses[i]->find_in_app && (frames || analyses[i]->subject == ABOUT_GPU))
			analyses[i]->find_in_app(run, workload);
	}
	array_finish(&changes);
	array_finish(&workload->hitches.stutter);
	free(workload);
}

static double time_taken_ms(const void *element)
{
	const struct frames *frames = *(const struct frames *const *)element;
	/* Frames that were seen on the display have no times, so the count breaks the tie. */
	return frames->gpu_ms.total.sum + frames->cpu_ms.total.sum + (double)frames->count / 1e3;
}

static int compare_time_taken(const void *left, const void *right)
{
	return time_taken_ms(left) > time_taken_ms(right) ? -1 : 1;
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	return a->time_ns != b->time_ns ? (a->time_ns < b->time_ns ? -1 : 1)
					: strcmp(a->text, b->text);
}

void analyse_run(struct run *run)
{
	struct array apps = { 0 };
	array_for_each(struct frames *const, frames, &run->frames) {
		if (frames_are_main(*frames) && (*frames)->count >= VERDICT_LEAST_FRAMES &&
		    (*frames)->is_judged)
			array_add_pointer(&apps, *frames);
	}
	array_sort(&apps, sizeof(struct frames *), compare_time_taken);
	apps.size = MIN(apps.size, MOST_APPS * sizeof(struct frames *));

	struct map gpus = { 0 };
	array_for_each(struct frames *const, frames, &apps) {
		int32_t gpu_id = gpu_of_frames(run, *frames);
		map_enter(&gpus, MAP_KEY(gpu_id, 0));
		analyse_workload(run, gpu_id, *frames);
	}
	array_for_each(struct track *const, track, &run->tracks) {
		size_t studied = map_count(&gpus);
		map_enter(&gpus, MAP_KEY((*track)->gpu_id, 0));
		if (map_count(&gpus) > studied && studied < MOST_GPUS)
			analyse_workload(run, (*track)->gpu_id, NULL);
	}
	map_finish(&gpus, NULL);

	for (size_t i = 0; i < ARRAY_LEN(analyses); i++) {
		if (analyses[i]->find_in_run)
			analyses[i]->find_in_run(run);
	}
	array_sort(&run->findings, sizeof(struct finding), compare_findings);
	array_for_each(struct finding, finding, &run->findings) {
		if (finding->advice)
			finding_say(finding, " %s", finding->advice);
	}
	run->verdict = verdict_create(run, apps.size ? *(struct frames **)apps.data : NULL);
	array_finish(&apps);
}
