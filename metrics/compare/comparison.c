#include "metrics/compare/comparison.h"

#include <stdlib.h>

const char *const statistic_names[] = { "avg", "p50", "p95", "p99", "min", "max" };

#define HEADLINE(statistic) (1U << (statistic))

/* The series of one run that have one name. Processes of one name are pooled, as in Perfetto. */
struct series_group {
	enum metric_scope scope;
	unsigned headlines;
	const char *unit;
	char *rate_name;     /* only for frame intervals */
	struct array series; /* const struct series * */
};

/* Where a run's values go. */
struct slot {
	struct comparison *comparison;
	enum side side;
	size_t run;
};

/* A quantity whose unit differs between runs is two metrics. */
static struct map_entry *enter(struct map *map, const char *name, const char *unit)
{
	struct array both = { 0 };
	array_append(&both, name, strlen(name) + 1);
	array_append(&both, unit, strlen(unit));
	struct map_entry *entry =
		map_enter(map, (struct map_key){ .text = both.data, .length = both.size });
	array_finish(&both);
	return entry;
}

static void add_value(const struct slot *slot, const char *name, struct compared_metric kind,
		      double value)
{
	if (!isfinite(value))
		return;
	struct map_entry *entry = enter(&slot->comparison->metrics, name, kind.unit);
	struct compared_metric *metric = entry->value;
	if (!metric) {
		metric = entry->value = xcalloc(1, sizeof(*metric));
		*metric = kind;
		metric->name = entry->key.text;
		metric->unit = metric->name + strlen(name) + 1;
	}
	struct array *values = &metric->values[slot->side];
	while (array_count(values, double) <= slot->run)
		array_append(values, &(double){ NAN }, sizeof(double));
	((double *)values->data)[slot->run] = value;
}

static struct statistics group_statistics(const struct series_group *group)
{
	const struct series *first = *(const struct series **)group->series.data;
	if (array_count(&group->series, const struct series *) == 1)
		return series_statistics(first);

	struct series all;
	_Atomic int64_t memory_left = 0;
	series_init(&all, first->histogram.precision, &memory_left);
	array_for_each(const struct series *, series, &group->series) {
		tally_merge(&all.total, &(*series)->total);
		struct array bins = { 0 };
		histogram_list(&(*series)->histogram, &bins);
		array_for_each(const struct histogram_bin, bin, &bins)
			histogram_add(&all.histogram, bin->value, bin->weight);
		array_finish(&bins);
	}
	struct statistics statistics = series_statistics(&all);
	series_finish(&all);
	return statistics;
}

static void add_group(const struct slot *slot, const char *name, const struct series_group *group)
{
	struct statistics s = group_statistics(group);
	double values[] = { s.avg, s.p50, s.p95, s.p99, s.min, s.max };

	/* Frames over the time that they took, which is not the mean of their rates. */
	struct compared_metric kind = { .unit = "fps", .scope = group->scope, .is_headline = true };
	if (group->rate_name)
		add_value(slot, group->rate_name, kind, 1000 / s.avg);

	kind.unit = group->unit;
	for (enum statistic i = 0; i < STAT_COUNT; i++) {
		char *full_name = xasprintf("%s.%s", name, statistic_names[i]);
		kind.is_headline = group->headlines & HEADLINE(i);
		add_value(slot, full_name, kind, values[i]);
		free(full_name);
	}
}

/* Frees `name`. */
static struct series_group *group_series(struct map *groups, char *name, struct series_group kind,
					 const struct series *series)
{
	struct map_entry *entry = enter(groups, name, kind.unit);
	free(name);
	if (!entry->value)
		*(struct series_group *)(entry->value = xcalloc(1, sizeof(kind))) = kind;
	struct series_group *group = entry->value;
	array_add_pointer(&group->series, series);
	return group;
}

static void group_destroy(void *data)
{
	struct series_group *group = data;
	array_finish(&group->series);
	free(group->rate_name);
	free(group);
}

/* Two builds of a program are often in different folders. */
static const char *program_of(const char *process)
{
	if (!process)
		return "unnamed";
	const char *slash = strrchr(process, '/');
	return slash && slash[1] ? slash + 1 : process;
}

static void group_frames(struct map *groups, const struct frames *frames, enum metric_scope scope)
{
	bool is_named = scope == METRIC_OF_SOME_FRAMES;
	char *stem = xasprintf("%s%s%s%s", is_named ? program_of(frames->process) : "",
			       is_named ? ":" : "", frames->pass ? "pass." : "frame",
			       frames->pass ? frames->pass : "");
	struct series_group kind = { scope, HEADLINE(STAT_P95) | HEADLINE(STAT_P99), .unit = "ms" };
	if (!frames->pass) {
		struct series_group *group = group_series(groups, xasprintf("%s.interval", stem),
							  kind, &frames->interval_ms);
		if (!group->rate_name)
			group->rate_name = xasprintf("%s.fps", stem);
	}
	kind.headlines = HEADLINE(STAT_AVG) | (frames->pass ? 0 : HEADLINE(STAT_P95));
	group_series(groups, xasprintf("%s.gpu", stem), kind, &frames->gpu_ms);
	group_series(groups, xasprintf("%s.cpu", stem), kind, &frames->cpu_ms);
	free(stem);
}

static void group_track(struct map *groups, const struct track *track, bool is_headline)
{
	char gpu[24] = "";
	if (track->gpu_id != 0)
		format_into(gpu, sizeof(gpu), "gpu%d.", (int)track->gpu_id);
	char *name = xasprintf("%s%s%s%s", track->pid ? program_of(track->process) : "",
			       track->pid ? ":" : "", gpu, track->name);
	enum statistic headline = track->role == ROLE_MEMORY ? STAT_MAX : STAT_AVG;
	struct series_group kind = { METRIC_OF_A_TRACK, is_headline ? HEADLINE(headline) : 0,
				     .unit = track->unit };
	group_series(groups, name, kind, &track->series);
}

static void add_metrics(const struct slot *slot, const struct run *run)
{
	struct map groups = { 0 }, programs = { 0 };
	struct array judged = { 0 };
	array_for_each(struct frames *const, frames, &run->frames) {
		if (!(*frames)->is_judged || (*frames)->stream > 0)
			continue;
		array_add_pointer(&judged, *frames);
		map_enter(&programs, map_text_key(program_of((*frames)->process)))->value = *frames;
	}
	slot->comparison->has_several_programs |= map_count(&programs) > 1;

	array_for_each(struct frames *const, frames, &judged) {
		if (map_count(&programs) == 1)
			group_frames(&groups, *frames, METRIC_OF_THE_FRAMES);
		group_frames(&groups, *frames, METRIC_OF_SOME_FRAMES);
	}
	array_for_each(struct track *const, track, &run->tracks) {
		bool draws = map_find(&programs, map_text_key(program_of((*track)->process)));
		if ((*track)->pid == 0 || run_judges(run, (*track)->pid))
			group_track(&groups, *track, (*track)->pid == 0 || draws);
	}
	array_for_each(struct map_entry *, group, &groups.entries)
		add_group(slot, (*group)->key.text, (*group)->value);
	map_finish(&groups, group_destroy);
	map_finish(&programs, NULL);
	array_finish(&judged);
}

void comparison_add_run(struct comparison *comparison, enum side side, const struct run *run)
{
	add_metrics(&(struct slot){ comparison, side, comparison_run_count(comparison, side) },
		    run);
	struct compared_run *kept = array_add(&comparison->sides[side].runs, sizeof(*kept));
	kept->path = xstrdup(run->path);
	kept->duration_ns = run->end_ns - run->begin_ns;
	array_for_each(const struct finding, finding, &run->findings) {
		array_remove_pointer(&kept->findings, finding->kind);
		array_add_pointer(&kept->findings, finding->kind);
	}
}

static void metric_destroy(void *data)
{
	struct compared_metric *metric = data;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		array_finish(&metric->values[side]);
	free(metric);
}

void comparison_finish(struct comparison *comparison)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		array_for_each(struct compared_run, run, &comparison->sides[side].runs) {
			free(run->path);
			array_finish(&run->findings);
		}
		array_finish(&comparison->sides[side].runs);
	}
	map_finish(&comparison->metrics, metric_destroy);
}

size_t comparison_run_count(const struct comparison *comparison, enum side side)
{
	return array_count(&comparison->sides[side].runs, struct compared_run);
}

double metric_value(const struct compared_metric *metric, enum side side, size_t run)
{
	const struct array *values = &metric->values[side];
	return run < array_count(values, double) ? ((const double *)values->data)[run] : NAN;
}

struct spread metric_spread(const struct compared_metric *metric, enum side side)
{
	return spread_of(metric->values[side].data, array_count(&metric->values[side], double));
}
