#include "daemon/recording/watch_rule.h"

#include <string.h>
#include <strings.h>

#include "base/condition.h"
#include "base/quantity.h"
#include "base/text.h"

static const char *const keywords[] = {
	[RULE_FRAME] = "frame",
	[RULE_FRAME_GPU] = "frame.gpu",
	[RULE_RESET] = "reset",
	[RULE_STALL] = "stall",
};

static bool refuse(const struct watch_rule *rule, const char *reason, struct problem *problem)
{
	return problem_set(problem, true, "cannot use the rule \"%.80s\": %s", rule->text, reason);
}

static bool take_threshold(struct watch_rule *rule, const struct condition *condition,
			   struct problem *problem)
{
	rule->is_above = condition->is_above;
	rule->allows_equal = condition->allows_equal;
	if (rule->kind == RULE_RESET || rule->kind == RULE_STALL)
		return refuse(rule, "reset and stall take no threshold", problem);
	if (rule->kind == RULE_COUNTER) {
		rule->threshold = condition->threshold;
		format_into(rule->unit, sizeof(rule->unit), "%s", condition->unit);
		return true;
	}
	int64_t ns;
	if (!rule->is_above || !parse_duration(condition->amount, &ns))
		return refuse(rule, "a frame rule reads like 'frame > 250ms'", problem);
	rule->threshold = (double)ns;
	return true;
}

bool watch_rule_parse(struct watch_rule *rule, const char *text, struct problem *problem)
{
	char copy[RULE_TEXT_MAX + 1];
	format_into(copy, sizeof(copy), "%s", text);
	*rule = (struct watch_rule){ .kind = RULE_COUNTER };
	format_into(rule->text, sizeof(rule->text), "%s", text_trim(copy));
	text_make_utf8(rule->text);
	if (strlen(text) > RULE_TEXT_MAX)
		return refuse(rule, "it is longer than 200 bytes", problem);

	struct condition condition;
	struct problem mistake;
	if (!condition_parse(&condition, copy, &mistake))
		return refuse(rule, mistake.text, problem);
	format_into(rule->subject, sizeof(rule->subject), "%.*s", (int)condition.subject_length,
		    condition.subject);
	for (enum watch_rule_kind kind = RULE_FRAME; kind < ARRAY_LEN(keywords); kind++) {
		if (strcasecmp(rule->subject, keywords[kind]) == 0)
			rule->kind = kind;
	}

	rule->for_ns = condition.for_ns;
	if (rule->for_ns && rule->kind != RULE_COUNTER)
		return refuse(rule,
			      "a frame, reset or stall is one event, so \"for\" goes only with a "
			      "counter, as in 'GPU busy > 95 for 30s'",
			      problem);

	if (condition.amount && rule->subject[0])
		return take_threshold(rule, &condition, problem);
	return rule->kind == RULE_RESET || rule->kind == RULE_STALL ||
	       refuse(rule,
		      "rules read like 'GPU temperature > 90', 'frame > 250ms', reset or stall",
		      problem);
}
