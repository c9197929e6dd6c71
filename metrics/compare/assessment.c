#include "metrics/compare/assessment.h"

#include <stdlib.h>

#include "metrics/compare/warnings.h"

void assessment_judge(struct assessment *assessment, const struct array *rules, size_t repeats)
{
	assessment->warnings = warnings_list(&assessment->comparison);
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
