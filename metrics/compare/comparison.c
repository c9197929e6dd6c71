#include "metrics/compare/comparison.h"

#include <stdlib.h>

#include "metrics/analyses/verdict.h"

void comparison_add_run(struct comparison *comparison, enum side side, const struct run *run)
{
	size_t index = comparison_run_count(comparison, side);
	comparison->has_several_programs |= reduce_run(run, &comparison->metrics, side, index) > 1;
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
	array_for_each(const char *, kind, &kept->findings) {
		struct map_entry *entry =
			map_enter(&comparison->sides[side].findings, map_text_key(*kind));
		entry->value = entry->value ? entry->value : xcalloc(1, sizeof(size_t));
		++*(size_t *)entry->value;
	}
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
		map_finish(&comparison->sides[side].findings, free);
	}
	map_finish(&comparison->metrics, metric_destroy);
}

size_t comparison_run_count(const struct comparison *comparison, enum side side)
{
	return array_count(&comparison->sides[side].runs, struct compared_run);
}

struct finding_count comparison_count_finding(const struct comparison *comparison, const char *kind)
{
	const size_t *old = map_find(&comparison->sides[SIDE_OLD].findings, map_text_key(kind));
	const size_t *new = map_find(&comparison->sides[SIDE_NEW].findings, map_text_key(kind));
	return (struct finding_count){ old ? *old : 0, comparison_run_count(comparison, SIDE_OLD),
				       new ? *new : 0, comparison_run_count(comparison, SIDE_NEW) };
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
