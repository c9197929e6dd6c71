#include "metrics/analyses/analyses.h"

#include "metrics/analyses/analysis.h"
#include "metrics/analyses/change_search.h"
#include "metrics/analyses/wording.h"
#include "metrics/sort.h"

#define LEAST_FRAMES 30
#define MOST_APPS 3
#define MOST_GPUS 64
#define MOST_CHANGES 4 /* of one app */

/* A change, or a steady run, gets the first explanation that fits. */
static const struct analysis *const analyses[] = {
	&throttling_analysis,    /* the clock was held down */
	&cpu_bound_analysis,     /* the GPU waited for the app */
	&other_process_analysis, /* the app waited for the GPU, which worked for another */
	&more_work_analysis,     /* frames asked more of the GPU */
	&gpu_bound_analysis,     /* the app's own work filled the GPU */
	&unknown_analysis,       /* frames got worse for none of those reasons */
	&stall_analysis,         /* one very long frame */
	&hang_analysis,          /* a frame that never ended */
	&memory_growth_analysis, /* memory that is never given back */
};

static const struct analysis *cause_of_change(const struct change *change)
{
	for (size_t i = 0; i < ARRAY_LEN(analyses); i++) {
		if (analyses[i]->of_change.fits && analyses[i]->of_change.fits(change))
			return analyses[i];
	}
	return NULL;
}

static bool is_told_for_other_app(const struct run *run, const struct change *change)
{
	array_for_each(const struct finding, finding, &run->findings) {
		if (finding->kind == change->cause->kind &&
		    finding->gpu_id == change->workload->gpu_id &&
		    finding->pid != change->workload->pid)
			return true;
	}
	return false;
}

static struct finding *begin_finding(struct run *run, const struct change *change)
{
	const struct workload *workload = change->workload;
	return finding_begin(run, change->cause->kind, change->first_ns, workload->gpu_id,
			     workload->pid, workload->process);
}

static void tell_change(struct run *run, const struct change *change)
{
	if (change->cause->is_about_gpu && is_told_for_other_app(run, change))
		return;
	struct finding *finding = begin_finding(run, change);
	if (finding->gpu_id != NO_GPU && gpu_of_process(run, 0) == NO_GPU)
		finding_say(finding, "GPU %d: ", (int)finding->gpu_id);
	say_when(finding, run, change->first_ns, change->last_ns);
	change->cause->of_change.say(finding, change);
	if (change->undone_ns)
		finding_say(finding, " It lasted until %s.",
			    run_moment(run, change->undone_ns).text);
	finding_cite_levels(finding, change, false);
}

/* Waiting for a display or a frame limiter can fall inside the time that is measured as work. */
static bool is_paced(double interval_ms)
{
	static const double rates[] = { 30, 60, 72, 75, 90, 120, 144, 165, 240 };
	for (size_t i = 0; i < ARRAY_LEN(rates); i++) {
		if (fabs(interval_ms * rates[i] / 1000 - 1) < 0.005)
			return true;
	}
	return false;
}

static void tell_steady_limit(struct run *run, const struct workload *app)
{
	struct levels levels = workload_levels(app, (struct segment){ 0, app->grid.count });
	if (isnan(levels.of[INTERVAL]) || is_paced(levels.of[INTERVAL]))
		return;
	struct change whole = {
		.workload = app,
		.before = levels,
		.after = levels,
		.rival = workload_rival(app, (struct segment){ 0, 0 }, levels.segment),
		.first_ns = grid_time(&app->grid, levels.segment.first),
	};
	for (size_t i = 0; i < ARRAY_LEN(analyses) && !whole.cause; i++) {
		if (analyses[i]->of_steady_run.fits && analyses[i]->of_steady_run.fits(&whole))
			whole.cause = analyses[i];
	}
	if (!whole.cause)
		return;

	struct finding *finding = begin_finding(run, &whole);
	finding_say(finding, "At %s fps, %s ", pretty_number(1000 / levels.of[INTERVAL]).text,
		    workload_label(app).text);
	whole.cause->of_steady_run.say(finding, &whole);
	finding_cite_levels(finding, &whole, true);
}

static void analyse_workload(struct run *run, int32_t gpu_id, const struct frames *frames)
{
	struct workload *workload = workload_create(run, gpu_id, frames);
	struct array changes = changes_find(workload, cause_of_change);
	changes.size = MIN(changes.size, MOST_CHANGES * sizeof(struct change));
	array_for_each(const struct change, change, &changes)
		tell_change(run, change);
	if (frames && changes.size == 0)
		tell_steady_limit(run, workload);
	for (size_t i = 0; frames && i < ARRAY_LEN(analyses); i++) {
		if (analyses[i]->find_in_app)
			analyses[i]->find_in_app(run, workload);
	}
	array_finish(&changes);
	free(workload);
}

static double time_taken_ms(const void *element)
{
	const struct frames *frames = *(const struct frames *const *)element;
	return frames->gpu_ms.total.sum + frames->cpu_ms.total.sum;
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
		if (!(*frames)->pass && (*frames)->count >= LEAST_FRAMES &&
		    run_judges(run, (*frames)->pid))
			array_add_pointer(&apps, *frames);
	}
	array_sort(&apps, sizeof(struct frames *), compare_time_taken);
	apps.size = MIN(apps.size, MOST_APPS * sizeof(struct frames *));

	struct map gpus = { 0 };
	array_for_each(struct frames *const, frames, &apps) {
		int32_t gpu_id = gpu_of_process(run, (*frames)->pid);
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
	array_finish(&apps);

	for (size_t i = 0; i < ARRAY_LEN(analyses); i++) {
		if (analyses[i]->find_in_run)
			analyses[i]->find_in_run(run);
	}
	array_sort(&run->findings, sizeof(struct finding), compare_findings);
}
