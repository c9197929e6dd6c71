/* A rule such as "frame.gpu.p95 > +3%", and what a comparison makes of it. */
#ifndef METRICS_COMPARE_RULE_H
#define METRICS_COMPARE_RULE_H

#include "base/problem.h"
#include "metrics/compare/comparison.h"

struct compare_rule {
	const char *text; /* the caller's */
	size_t name_length;
	bool fails_above;
	double threshold;
	char unit[32]; /* "%" for a relative change; empty for the metric's own unit */
};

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
	double confidence;
	struct interval interval; /* in percent if the rule is, or else in the metric's unit */
	char *reason;             /* why it cannot tell, or NULL */
};

bool rule_parse(const char *text, struct compare_rule *rule, struct problem *problem);

bool rule_is_relative(const struct compare_rule *rule);

/* `rule_count` is how many rules share the risk of a false alarm. The caller frees the reason. */
struct judgement rule_judge(const struct compare_rule *rule, const struct comparison *comparison,
			    size_t rule_count);

/* Of an array of struct judgement. */
enum outcome worst_outcome(const struct array *judgements);

#endif
