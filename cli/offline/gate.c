#include "cli/offline/gate.h"

#include <stdlib.h>

#include "base/log.h"
#include "metrics/compare/output.h"

const struct verb_option gate_options[] = {
	{ "scenes", 0, NULL, "give each stretch from one mark to the next its own figures" },
	{ "format", 0, "FORMAT", "text (the default), json, csv, markdown or junit" },
	{ 0 },
};

static const int exit_statuses[] = {
	[OUTCOME_PASS] = EXIT_SUCCESS,
	[OUTCOME_FAIL] = 3,
	[OUTCOME_CANNOT_TELL] = 4,
};

bool gate_parse_rules(const struct call *call, bool are_budgets, struct array *rules,
		      struct problem *problem)
{
	array_for_each(const struct given_option, option, &call->options) {
		if (strcmp(option->name, "fail-if") == 0 &&
		    !rule_parse(option->value, are_budgets,
				array_add(rules, sizeof(struct compare_rule)), problem))
			return false;
	}
	return rules->size || call->format != FORMAT_JUNIT ||
	       problem_set(problem, true,
			   "--format junit has a case for each rule, so it needs --fail-if");
}

int gate_conclude(const struct call *call, struct array *assessments)
{
	if (call->format == FORMAT_JUNIT)
		assessments_print_junit(assessments, stdout);
	enum outcome worst = OUTCOME_PASS;
	array_for_each(struct assessment, assessment, assessments) {
		worst = MAX(worst, assessment_outcome(assessment));
		/* CSV has no place for them, and the exit status needs its reason. */
		array_for_each(const struct judgement, judgement, &assessment->judgements) {
			if (call->format == FORMAT_CSV && judgement->outcome != OUTCOME_PASS)
				log_info("%s: %s", judgement->rule->text,
					 judgement->reason ? judgement->reason : "fails");
		}
		assessment_finish(assessment);
	}
	array_finish(assessments);
	return exit_statuses[worst];
}
