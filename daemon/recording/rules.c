#include "daemon/recording/rules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/quantity.h"
#include "base/text.h"
#include "daemon/recording/selection.h"

static const struct {
	const char *subject;
	enum rule_kind kind;
} keywords[] = {
	{ "frame", RULE_FRAME },
	{ "frame.gpu", RULE_FRAME_GPU },
	{ "reset", RULE_RESET },
	{ "stall", RULE_STALL },
};

static const char *parse_threshold(struct rule *rule, char *text)
{
	if (rule->kind == RULE_RESET || rule->kind == RULE_STALL)
		return "reset and stall take no threshold";
	if (rule->kind != RULE_COUNTER) {
		int64_t ns;
		if (!rule->is_above || !parse_duration(text, &ns))
			return "a frame rule reads like 'frame > 250ms'";
		rule->threshold = (double)ns;
		return NULL;
	}

	char *unit;
	rule->threshold = strtod(text, &unit);
	if (unit == text || !isfinite(rule->threshold))
		return "a number must follow the comparison";
	format_into(rule->unit, sizeof(rule->unit), "%s", text_trim(unit));
	return NULL;
}

/* Returns NULL, or what is wrong with the text. */
static const char *add_rule(struct rules *rules, const char *text)
{
	if (array_count(&rules->rules, struct rule) == MAX_RULES)
		return "there are more than 64 rules";
	if (strlen(text) > RULE_TEXT_MAX)
		return "it is longer than 200 bytes";

	struct rule rule = { .kind = RULE_COUNTER };
	char copy[RULE_TEXT_MAX + 1];
	format_into(copy, sizeof(copy), "%s", text);
	format_into(rule.text, sizeof(rule.text), "%s", text_trim(copy));
	text_make_utf8(rule.text);

	char *comparison = strpbrk(copy, "<>");
	if (comparison) {
		rule.is_above = comparison[0] == '>';
		rule.allows_equal = comparison[1] == '=';
		*comparison = '\0';
	}
	format_into(rule.subject, sizeof(rule.subject), "%s", text_trim(copy));
	for (size_t i = 0; i < ARRAY_LEN(keywords); i++) {
		if (strcasecmp(rule.subject, keywords[i].subject) == 0)
			rule.kind = keywords[i].kind;
	}

	const char *mistake = NULL;
	if (comparison && rule.subject[0])
		mistake = parse_threshold(&rule, comparison + 1 + rule.allows_equal);
	else if (rule.kind != RULE_RESET && rule.kind != RULE_STALL)
		mistake = "rules read like 'GPU temperature > 90', 'frame > 250ms', reset or stall";
	if (!mistake)
		array_append(&rules->rules, &rule, sizeof(rule));
	return mistake;
}

bool rules_add(struct rules *rules, const char *text, struct problem *problem)
{
	const char *mistake = add_rule(rules, text);
	return !mistake ||
	       problem_set(problem, true, "cannot use the rule \"%.80s\": %s", text, mistake);
}

void rules_finish(struct rules *rules)
{
	array_finish(&rules->rules);
}

void rules_bind(struct rules *rules, const struct counter_spec *counter, struct array *checks)
{
	char unit[32];
	unit_format_packed(unit, sizeof(unit), counter->unit);
	array_for_each(struct rule, rule, &rules->rules) {
		if (rule->kind != RULE_COUNTER || !pattern_matches(rule->subject, counter->name))
			continue;
		double scale = quantity_factor(rule->unit, unit);
		if (scale == 0)
			continue;
		struct rule_check check = { .rule = rule, .threshold = scale * rule->threshold };
		array_append(checks, &check, sizeof(check));
		rule->is_bound = true;
	}
}

static bool passes(const struct rule *rule, double value, double threshold)
{
	if (value == threshold)
		return rule->allows_equal;
	return rule->is_above == (value > threshold);
}

const struct rule *rules_find(const struct rules *rules, enum rule_kind kind)
{
	array_for_each(const struct rule, rule, &rules->rules) {
		if (rule->kind == kind)
			return rule;
	}
	return NULL;
}

bool rules_need_frames(const struct rules *rules)
{
	return rules_find(rules, RULE_FRAME) || rules_find(rules, RULE_FRAME_GPU);
}

const struct rule *rule_check_value(struct rule_check *check, double value)
{
	bool held = check->holds;
	check->holds = passes(check->rule, value, check->threshold);
	return check->holds && !held ? check->rule : NULL;
}

/* It fired while it was overdue, and has ended in time for that incident to show it. */
static bool is_in_incident(const struct rules *rules, const struct rule *rule, int64_t since_ns,
			   int64_t end_ns)
{
	return since_ns <= rule->overdue_since_ns &&
	       end_ns < rule->overdue_fired_ns + rules->after_ns;
}

const struct rule *rules_check_frame(const struct rules *rules, const struct frame *frame)
{
	int64_t end_ns = frame->cpu_begin_ns + frame->cpu_ns;
	int64_t wall_ns = MAX(frame->interval_ns, frame->cpu_ns), since_ns = end_ns - wall_ns;
	if (frame->pass_name || (rules->excused_until_ns && since_ns <= rules->excused_until_ns))
		return NULL;
	array_for_each(const struct rule, rule, &rules->rules) {
		int64_t ns = rule->kind == RULE_FRAME ? MAX(wall_ns, frame->gpu_ns) : frame->gpu_ns;
		if ((rule->kind == RULE_FRAME || rule->kind == RULE_FRAME_GPU) &&
		    passes(rule, (double)ns, rule->threshold) &&
		    !is_in_incident(rules, rule, since_ns, end_ns))
			return rule;
	}
	return NULL;
}

const struct rule *rules_check_unfinished(struct rules *rules, int64_t since_ns, int64_t now_ns)
{
	array_for_each(struct rule, rule, &rules->rules) {
		if (rule->kind == RULE_FRAME &&
		    since_ns > MAX(rules->excused_until_ns, rule->overdue_since_ns) &&
		    passes(rule, (double)(now_ns - since_ns), rule->threshold)) {
			rule->overdue_since_ns = since_ns;
			rule->overdue_fired_ns = now_ns;
			return rule;
		}
	}
	return NULL;
}
