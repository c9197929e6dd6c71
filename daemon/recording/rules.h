/* Checks a flight recorder's rules against values and frames. */
#ifndef DAEMON_RECORDING_RULES_H
#define DAEMON_RECORDING_RULES_H

#include "base/array.h"
#include "base/frame.h"
#include "daemon/recording/watch_rule.h"
#include "probes/counter.h"

struct watch_rules {
	struct array list;        /* struct watch_rule; add them all before checking any */
	struct array overdue;     /* struct overdue_frame, the one that fired last at the end */
	int64_t after_ns;         /* how long an incident goes on */
	int64_t excused_until_ns; /* frames that began before, as across a suspend, fire no rule */
};

/* A rule applied to one counter of one GPU. */
struct rule_check {
	const struct watch_rule *rule;
	size_t index; /* of the counter, as rules_bind was told */
	double threshold;
	int64_t since_ns; /* of the first in an unbroken row of values that pass, or 0 */
	bool has_fired;   /* and no value has come back since */
};

bool rules_add(struct watch_rules *rules, const char *text, struct problem *problem);
void rules_finish(struct watch_rules *rules);

/* What the rule's unit is worth in the counter's, or 0 if they measure different things. */
double rule_unit_factor(const struct watch_rule *rule, const struct counter_spec *counter);

/* Adds a struct rule_check for each rule that names the counter, in a unit that suits it. */
void rules_bind(const struct watch_rules *rules, const struct counter_spec *counter, size_t index,
		struct array *checks);

bool rule_needs_frames(const struct watch_rule *rule);
bool rules_need_frames(const struct watch_rules *rules);

/*
 * These return the rule that fires, or NULL. A counter's rule fires once it has held for its time.
 * A NaN starts that time afresh, but does not make a rule that has fired fire again.
 */
const struct watch_rule *rules_find(const struct watch_rules *rules, enum watch_rule_kind kind);
const struct watch_rule *rule_check_value(struct rule_check *check, double value, int64_t time_ns);
const struct watch_rule *rules_check_frame(const struct watch_rules *rules,
					   const struct frame *frame);
const struct watch_rule *rules_check_unfinished(struct watch_rules *rules, uint32_t uid,
						int64_t since_ns, int64_t now_ns);

#endif
