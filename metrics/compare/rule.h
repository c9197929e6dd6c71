/* A rule such as "frame.gpu.p95 > +3%", and what a comparison makes of it. */
#ifndef METRICS_COMPARE_RULE_H
#define METRICS_COMPARE_RULE_H

#include "metrics/compare/comparison.h"

struct rule {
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
	const struct rule *rule;
	enum outcome outcome;
	const struct metric *metric; /* NULL if no run has it */
	double confidence;
	struct interval interval; /* in percent if the rule is, or else in the metric's unit */
	char *reason;             /* why it cannot tell, or NULL */
};

/* Returns NULL, or what is wrong with the text. */
const char *rule_parse(const char *text, struct rule *rule);

bool rule_is_relative(const struct rule *rule);

/* `rule_count` is how many rules share the risk of a false alarm. The caller frees the reason. */
struct judgement rule_judge(const struct rule *rule, const struct comparison *comparison,
			    size_t rule_count);

/* Of an array of struct judgement. */
enum outcome worst_outcome(const struct array *judgements);

#endif
