/* What a comparison makes of a rule. */
#ifndef METRICS_COMPARE_JUDGEMENT_H
#define METRICS_COMPARE_JUDGEMENT_H

#include "metrics/compare/rule.h"

/* The worse, the higher. */
enum outcome {
	OUTCOME_PASS,
	OUTCOME_CANNOT_TELL,
	OUTCOME_FAIL,
};

struct judgement {
	const struct compare_rule *rule;
	enum outcome outcome;
	const struct compared_metric *metric; /* NULL if no run has it */
	double confidence;                    /* NaN unless it is about a change of a metric */
	/* In percent for a relative rule, or else in the metric's unit. A budget has no bounds. */
	struct interval interval;
	char *reason;        /* what the interval does not say, or NULL */
	bool run_has_failed; /* so it fails, whether or not the rule's condition held */
};

/* `rule_count` is how many rules share the risk of a false alarm. The caller frees the reason. */
struct judgement rule_judge(const struct compare_rule *rule, const struct comparison *comparison,
			    size_t rule_count);

#endif
