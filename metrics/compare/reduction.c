#include "metrics/compare/reduction.h"

#include <stdlib.h>

const char *const statistic_names[] = { "avg", "p50", "p95", "p99", "min", "max" };

#define HEADLINE(statistic) (1U << (statistic))

/* The short text has this many of a process's render passes and dispatches, the costliest. */
#define HEADLINE_PASSES 10

/* What one run has under one name. Processes of one name are pooled, as in Perfetto. */
struct metric_group {
	enum metric_scope scope;
	unsigned headlines;
	const char *unit;
	char *alias;
	char *rate_stem;     /* only for frame intervals */
	struct array series; /* const struct series * */
	double sum, weight;  /* of a group with no series, which has only a mean */
};

struct reduction {
	const struct run *run;
	struct map groups; /* struct metric_group */
	struct map *metrics;
	enum side side;
	size_t index;
};

/* A quantity whose unit differs is another metric, so a key is the name, a zero and the unit. */
static struct map_entry *metric_enter(struct map *map, const char *name, const char *unit)
{
	struct array both = { 0 };
	array_append(&both, name, strlen(name) + 1);
	array_append_text(&both, unit);
	struct map_entry *entry =
		map_enter(map, (struct map_key){ .text = both.data, .length = both.size });
	array_finish(&both);
	return entry;
}

void metric_destroy(void *data)
{
	struct compared_metric *metric = data;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		array_finish(&metric->values[side]);
	free(metric->alias);
	free(metric);
}

static void store_value(const struct reduction *reduction, const struct metric_group *group,
			const char *stem, const char *ending, bool is_headline, double value)
{
	if (!isfinite(value))
		return;
	char *name = xasprintf("%s.%s", stem, ending);
	struct map_entry *entry = metric_enter(reduction->metrics, name, group->unit);
	free(name);
	struct compared_metric *metric = entry->value;
	if (!metric) {
		metric = entry->value = xcalloc(1, sizeof(*metric));
		metric->name = entry->key.text;
		metric->unit = metric->name + strlen(metric->name) + 1;
		metric->alias = group->alias ? xasprintf("%s.%s", group->alias, ending) : NULL;
		metric->scope = group->scope;
	}
	metric->is_headline |= is_headline;
	struct array *values = &metric->values[reduction->side];
	while (array_count(values, double) <= reduction->index)
		array_append(values, &(double){ NAN }, sizeof(double));
	((double *)values->data)[reduction->index] = value;
}

static void store_series(const struct reduction *reduction, const char *name,
			 const struct metric_group *group, const struct series *series)
{
	struct statistics s = series_statistics(series);
	const char *stem = group->rate_stem;
	if (stem) {
		const struct metric_group rate = { group->scope, .unit = "fps" };
		/* Frames over the time that they took, which is not the mean of their rates. */
		store_value(reduction, &rate, stem, "fps", true, 1000 / s.avg);
		store_value(reduction, &rate, stem, "low_1.fps", false, series_low_fps(series, 1));
		store_value(reduction, &rate, stem, "low_01.fps", false,
			    series_low_fps(series, 0.1));
	}
	double values[] = { s.avg, s.p50, s.p95, s.p99, s.min, s.max };
	for (enum statistic i = 0; i < STAT_COUNT; i++)
		store_value(reduction, group, name, statistic_names[i],
			    group->headlines & HEADLINE(i), values[i]);
}

static void store_group(const struct reduction *reduction, const char *name,
			const struct metric_group *group)
{
	const struct series *const *all = group->series.data;
	size_t count = array_count(&group->series, const struct series *);
	if (count == 0)
		store_value(reduction, group, name, statistic_names[STAT_AVG], group->headlines,
			    group->sum / group->weight);
	else if (count == 1)
		store_series(reduction, name, group, all[0]);
	if (count <= 1)
		return;

	struct series pool;
	_Atomic int64_t memory_left = 0;
	series_init(&pool, all[0]->histogram.precision, &memory_left);
	for (size_t i = 0; i < count; i++) {
		pool.samples += all[i]->samples;
		pool.withholds_mean |= all[i]->withholds_mean;
		tally_merge(&pool.total, &all[i]->total);
		histogram_merge(&pool.histogram, &all[i]->histogram);
	}
	store_series(reduction, name, group, &pool);
	series_finish(&pool);
}

static struct metric_group *get_group(struct reduction *reduction, const char *stem,
				      const char *quantity, struct metric_group kind)
{
	char *name = xasprintf("%s%s", stem, quantity);
	struct map_entry *entry = metric_enter(&reduction->groups, name, kind.unit);
	free(name);
	if (!entry->value)
		entry->value = memcpy(xcalloc(1, sizeof(kind)), &kind, sizeof(kind));
	return entry->value;
}

static void group_destroy(void *data)
{
	struct metric_group *group = data;
	array_finish(&group->series);
	free(group->alias);
	free(group->rate_stem);
	free(group);
}

/* The metrics of one struct frames, whose names all begin with the stem. */
struct frames_groups {
	struct reduction *reduction;
	enum metric_scope scope;
	char *stem;
};

static struct metric_group *group_times(const struct frames_groups *groups, const char *quantity,
					const struct series *series, unsigned headlines)
{
	if (series->samples == 0)
		return NULL;
	struct metric_group *group =
		get_group(groups->reduction, groups->stem, quantity,
			  (struct metric_group){ groups->scope, headlines, .unit = "ms" });
	array_add_pointer(&group->series, series);
	return group;
}

static void group_mean(const struct frames_groups *groups, const char *quantity, const char *unit,
		       double mean, double weight, bool is_headline)
{
	if (!isfinite(mean))
		return;
	struct metric_group *group =
		get_group(groups->reduction, groups->stem, quantity,
			  (struct metric_group){ groups->scope, is_headline, .unit = unit });
	group->sum += mean * weight;
	group->weight += weight;
}

static void group_work(const struct frames_groups *groups, const struct frames *stream)
{
	double count = (double)stream->count;
	for (enum frame_amount i = 0; stream->work.is_measured && i < AMOUNT_COUNT; i++) {
		char name[48];
		format_into(name, sizeof(name), "work.%s", frame_amounts[i].key);
		group_mean(groups, name, frame_amounts[i].unit, stream->work.of[i], count, false);
	}
	group_mean(groups, "work.energy_mj", "", frames_energy_mj(groups->reduction->run, stream),
		   count, false);
}

static void group_stream(const struct frames_groups *groups, const struct frames *stream)
{
	struct metric_group *intervals = group_times(groups, "interval", &stream->interval_ms,
						     HEADLINE(STAT_P95) | HEADLINE(STAT_P99));
	if (intervals && !intervals->rate_stem)
		intervals->rate_stem =
			xasprintf("%.*s", (int)strlen(groups->stem) - 1, groups->stem);
	group_times(groups, "gpu", &stream->gpu_ms, HEADLINE(STAT_AVG) | HEADLINE(STAT_P95));
	group_times(groups, "cpu", &stream->cpu_ms, HEADLINE(STAT_AVG) | HEADLINE(STAT_P95));
	group_times(groups, "thread_cpu", &stream->thread_cpu_ms, HEADLINE(STAT_AVG));

	double count = (double)stream->count, minutes = stream->interval_ms.total.sum / 60e3;
	if (stream->thread_cpu_ms.samples)
		group_mean(groups, "compile", "ms", stream->compile_ms.total.sum / count, count,
			   false);
	group_mean(groups, "hitches_per_minute", "", (double)stream->pacing.hitch_count / minutes,
		   minutes, false);
	group_work(groups, stream);
}

static void group_pass(const struct frames_groups *groups, const struct frames *pass,
		       bool is_headline)
{
	group_times(groups, "gpu", &pass->gpu_ms, is_headline ? HEADLINE(STAT_AVG) : 0);
	group_times(groups, "cpu", &pass->cpu_ms, is_headline ? HEADLINE(STAT_AVG) : 0);
	if (!pass->main)
		return;
	double runs = frames_runs_per_frame(pass), frame_count = (double)pass->main->count;
	group_mean(groups, "gpu_per_frame", "ms", runs * tally_mean(pass->gpu_ms.total),
		   frame_count, false);
	group_mean(groups, "runs_per_frame", "", runs, frame_count, false);
}

static void group_submissions(const struct frames_groups *groups, const struct frames *submissions)
{
	bool is_headline = !submissions->main;
	group_times(groups, "gpu", &submissions->gpu_ms, is_headline ? HEADLINE(STAT_AVG) : 0);
	group_mean(groups, "gpu_per_second", "ms", frames_gpu_ms_per_second(submissions),
		   (double)(submissions->last_end_ns - submissions->first_ns), is_headline);
}

/* Two builds of a program are often in different folders. */
static const char *program_of(const char *process)
{
	if (!process)
		return "unnamed";
	const char *slash = strrchr(process, '/');
	return slash && slash[1] ? slash + 1 : process;
}

static void group_frames(struct reduction *reduction, const struct frames *frames,
			 enum metric_scope scope, bool is_headline)
{
	bool is_named = scope == METRIC_OF_SOME_FRAMES;
	struct frames_groups groups = {
		reduction, scope,
		xasprintf("%s%s%s.%s%s", is_named ? program_of(frames->process) : "",
			  is_named ? ":" : "", frame_kind_name(frames->kind),
			  frames->pass ? frames->pass : "", frames->pass ? "." : "")
	};
	if (frames->pass)
		group_pass(&groups, frames, is_headline);
	else if (frames->kind == FRAME_KIND_SUBMISSION)
		group_submissions(&groups, frames);
	else
		group_stream(&groups, frames);
	/* A stream has the counts of all its passes, which spares the short text a row for each. */
	for (enum frame_statistic i = 0; i < FRAME_STATISTIC_COUNT; i++)
		group_mean(&groups, frame_statistic_key(i), "", tally_mean(frames->statistics[i]),
			   frames->statistics[i].weight,
			   is_headline && !(frames->pass && frames->main));
	free(groups.stem);
}

static void group_track(struct reduction *reduction, const struct track *track, bool is_headline)
{
	char gpu[24] = "";
	if (track->gpu_id > 0)
		format_into(gpu, sizeof(gpu), "gpu%d.", (int)track->gpu_id);
	const char *thread = !track->tid ? "" : track->thread ? track->thread : "unnamed";
	char *stem = xasprintf("%s%s%s%s%s", track->pid ? program_of(track->process) : "",
			       track->pid ? ":" : "", thread, track->tid ? "." : "", gpu);
	enum statistic headline = track->role == ROLE_MEMORY ? STAT_MAX : STAT_AVG;
	struct metric_group kind = { METRIC_OF_A_TRACK, is_headline ? HEADLINE(headline) : 0,
				     .unit = track->unit };
	struct metric_group *group = get_group(reduction, stem, track->name, kind);
	array_add_pointer(&group->series, &track->series);
	if (!group->alias)
		group->alias = xasprintf("%s%s", stem, track->key);
	free(stem);
}

static bool is_compared(const struct frames *frames)
{
	return frames->is_judged && frames->stream == 0;
}

static void add_programs(struct map *programs, const struct array *list)
{
	array_for_each(struct frames *const, frames, list) {
		if (is_compared(*frames))
			map_enter(programs, map_text_key(program_of((*frames)->process)));
	}
}

static bool has_program(const struct map *programs, const char *process)
{
	return map_search(programs, map_text_key(program_of(process)));
}

static void group_list(struct reduction *reduction, const struct array *list,
		       const struct map *programs)
{
	int32_t pid = 0;
	size_t place = 0; /* among the process's work on queues */
	array_for_each(struct frames *const, each, list) {
		const struct frames *frames = *each;
		if (!is_compared(frames))
			continue;
		place = frames->pid == pid ? place : 0;
		pid = frames->pid;
		bool is_headline = !frames_are_on_queue(frames) || place++ < HEADLINE_PASSES;
		if (map_count(programs) == 1 && has_program(programs, frames->process))
			group_frames(reduction, frames, METRIC_OF_THE_FRAMES, is_headline);
		group_frames(reduction, frames, METRIC_OF_SOME_FRAMES, is_headline);
	}
}

size_t reduce_run(const struct run *run, struct map *metrics, enum side side, size_t index)
{
	struct map programs = { 0 };
	add_programs(&programs, &run->frames);
	if (map_count(&programs) == 0)
		add_programs(&programs, &run->submissions);

	struct reduction reduction = {
		.run = run, .metrics = metrics, .side = side, .index = index
	};
	group_list(&reduction, &run->frames, &programs);
	group_list(&reduction, &run->submissions, &programs);
	array_for_each(struct track *const, track, &run->tracks) {
		if (run_judges(run, (*track)->pid))
			group_track(&reduction, *track,
				    (*track)->pid == 0 ||
					    has_program(&programs, (*track)->process));
	}
	array_for_each(struct track *const, track, &run->system_tracks) {
		if (run_judges(run, (*track)->pid))
			group_track(&reduction, *track, false);
	}
	array_for_each(struct map_entry *, group, &reduction.groups.entries)
		store_group(&reduction, (*group)->key.text, (*group)->value);

	size_t program_count = map_count(&programs);
	map_finish(&reduction.groups, group_destroy);
	map_finish(&programs, NULL);
	return program_count;
}
