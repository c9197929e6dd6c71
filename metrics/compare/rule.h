/* A rule of --fail-if, such as "frame.gpu.p95 > +3%", and the metric that it names. */
#ifndef METRICS_COMPARE_RULE_H
#define METRICS_COMPARE_RULE_H

#include "base/condition.h"
#include "metrics/compare/comparison.h"

struct compare_rule {
	const char *text; /* the caller's */
	struct condition condition;
	const char *finding; /* the kind that it forbids, or NULL if it is about a metric */
	bool is_budget;      /* it limits one run's value, and not a change */
};

bool rule_parse(const char *text, bool is_budget, struct compare_rule *rule,
		struct problem *problem);

bool rule_is_relative(const struct compare_rule *rule);

/* Whether its metric belongs to whichever program drew. */
bool rule_is_of_frames(const struct compare_rule *rule);

/* NULL if no run has it. */
const struct compared_metric *rule_find_metric(const struct compare_rule *rule,
					       const struct comparison *comparison);

#endif
