#include "metrics/compare/assessment.h"

#include <stdlib.h>

static void warn_of_failures(struct array *warnings, const struct compared_runs *side)
{
	array_for_each(const struct compared_run, run, &side->runs) {
		if (run->setup.failure)
			array_add_pointer(warnings,
					  xasprintf("In %s, %s.", run->path, run->setup.failure));
		else if (run->setup.is_cut_short)
			array_add_pointer(warnings, xasprintf("%s is cut short.", run->path));
	}
}

static void warn_of_differences(struct array *warnings, const struct comparison *comparison,
				enum setup_part part)
{
	const char *name = setup_part_names[part], *texts[SIDE_COUNT];
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct compared_run *first = comparison_first_with(comparison, side, part);
		const struct compared_run *odd = comparison_odd_run(comparison, side, part);
		texts[side] = first ? first->setup.parts[part] : NULL;
		if (first && odd)
			array_add_pointer(
				warnings,
				xasprintf("The runs of %s differ in the %s: %s, but %s in %s.",
					  comparison->sides[side].path, name, texts[side],
					  odd->setup.parts[part], odd->path));
	}
	if (texts[SIDE_OLD] && texts[SIDE_NEW] && strcmp(texts[SIDE_OLD], texts[SIDE_NEW]) != 0)
		array_add_pointer(
			warnings,
			xasprintf("The sides differ in the %s: old has %s, and new has %s.", name,
				  texts[SIDE_OLD], texts[SIDE_NEW]));
}

/* What a reader must know before the figures: failed runs, and how the sides differ. */
static void warn(struct array *warnings, const struct comparison *comparison)
{
	warn_of_failures(warnings, &comparison->sides[SIDE_NEW]);
	warn_of_failures(warnings, &comparison->sides[SIDE_OLD]);
	for (enum setup_part part = 0; part < SETUP_PART_COUNT; part++)
		warn_of_differences(warnings, comparison, part);
	struct finding_count count = comparison_count_finding(comparison, "throttling");
	if (count.in_old * count.new_runs != count.in_new * count.old_runs)
		array_add_pointer(warnings, xasprintf("The sides differ in throttling: %zu of %zu "
						      "old runs had it, and %zu of %zu new.",
						      count.in_old, count.old_runs, count.in_new,
						      count.new_runs));
}

void assessment_judge(struct assessment *assessment, const struct array *rules, size_t repeats)
{
	warn(&assessment->warnings, &assessment->comparison);
	size_t count = repeats * array_count(rules, struct compare_rule);
	array_for_each(const struct compare_rule, rule, rules) {
		struct judgement judgement = rule_judge(rule, &assessment->comparison, count);
		array_append(&assessment->judgements, &judgement, sizeof(judgement));
	}
}

void assessment_doubt(struct assessment *assessment, const char *reason)
{
	array_for_each(struct judgement, judgement, &assessment->judgements) {
		if (judgement->outcome != OUTCOME_PASS)
			continue;
		judgement->outcome = OUTCOME_CANNOT_TELL;
		free(judgement->reason);
		judgement->reason = xstrdup(reason);
	}
}

enum outcome assessment_outcome(const struct assessment *assessment)
{
	enum outcome worst = OUTCOME_PASS;
	array_for_each(const struct judgement, judgement, &assessment->judgements)
		worst = MAX(worst, judgement->outcome);
	return worst;
}

void assessment_finish(struct assessment *assessment)
{
	array_for_each(struct judgement, judgement, &assessment->judgements)
		free(judgement->reason);
	array_for_each(char *, warning, &assessment->warnings)
		free(*warning);
	array_finish(&assessment->judgements);
	array_finish(&assessment->warnings);
	comparison_finish(&assessment->comparison);
	free(assessment->scene);
	free(assessment->verdict);
}
