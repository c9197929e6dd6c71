#include "metrics/compare/comparison.h"

#include <stdlib.h>

#include "metrics/analyses/verdict.h"

/* Where a run's values go. */
struct slot {
	struct comparison *comparison;
	enum side side;
	size_t run;
};

static void add_value(void *data, const struct run_metric *taken)
{
	const struct slot *slot = data;
	struct map_entry *entry =
		metric_enter(&slot->comparison->metrics, taken->name, taken->unit);
	struct compared_metric *metric = entry->value;
	if (!metric) {
		metric = entry->value = xcalloc(1, sizeof(*metric));
		metric->name = entry->key.text;
		metric->unit = metric->name + strlen(metric->name) + 1;
		metric->alias = taken->alias ? xstrdup(taken->alias) : NULL;
		metric->scope = taken->scope;
	}
	metric->is_headline |= taken->is_headline;
	struct array *values = &metric->values[slot->side];
	while (array_count(values, double) <= slot->run)
		array_append(values, &(double){ NAN }, sizeof(double));
	((double *)values->data)[slot->run] = taken->value;
}

void comparison_add_run(struct comparison *comparison, enum side side, const struct run *run)
{
	struct slot slot = { comparison, side, comparison_run_count(comparison, side) };
	comparison->has_several_programs |= reduce_run(run, add_value, &slot) > 1;
	struct compared_run *kept = array_add(&comparison->sides[side].runs, sizeof(*kept));
	kept->path = xstrdup(run->path);
	kept->duration_ns = run->end_ns - run->begin_ns;
	setup_init(&kept->setup, run);
	array_for_each(struct frames *const, frames, &run->frames)
		kept->has_rate |= frames_are_main(*frames) && (*frames)->is_judged &&
				  (*frames)->pacing.count >= VERDICT_LEAST_FRAMES;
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
	free(metric->alias);
	free(metric);
}

void comparison_finish(struct comparison *comparison)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		array_for_each(struct compared_run, run, &comparison->sides[side].runs) {
			free(run->path);
			setup_finish(&run->setup);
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

size_t comparison_count_finding(const struct comparison *comparison, enum side side,
				const char *kind)
{
	size_t count = 0;
	array_for_each(const struct compared_run, run, &comparison->sides[side].runs) {
		bool has_it = false;
		array_for_each(const char *, each, &run->findings)
			has_it |= strcmp(*each, kind) == 0;
		count += has_it;
	}
	return count;
}

const struct compared_run *comparison_first_with(const struct comparison *comparison,
						 enum side side, enum setup_part part)
{
	array_for_each(const struct compared_run, run, &comparison->sides[side].runs) {
		if (run->setup.parts[part])
			return run;
	}
	return NULL;
}

const struct compared_run *comparison_odd_run(const struct comparison *comparison, enum side side,
					      enum setup_part part)
{
	const struct compared_run *first = comparison_first_with(comparison, side, part);
	array_for_each(const struct compared_run, run, &comparison->sides[side].runs) {
		const char *text = run->setup.parts[part];
		if (first && text && strcmp(text, first->setup.parts[part]) != 0)
			return run;
	}
	return NULL;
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
