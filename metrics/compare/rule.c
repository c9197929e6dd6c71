#include "metrics/compare/rule.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "metrics/analyses/analyses.h"

static bool ends_in(const struct compare_rule *rule, const char *word)
{
	size_t length = strlen(word);
	const char *end = rule->text + rule->condition.subject_length;
	return rule->condition.subject_length > length && *(end - length - 1) == '.' &&
	       strncasecmp(end - length, word, length) == 0;
}

static bool names_statistic(const struct compare_rule *rule)
{
	for (enum statistic i = 0; i < STAT_COUNT; i++) {
		if (ends_in(rule, statistic_names[i]))
			return true;
	}
	return ends_in(rule, "fps");
}

static bool check(struct compare_rule *rule, struct problem *problem)
{
	const struct condition *condition = &rule->condition;
	if (condition->for_ns)
		return problem_set(
			problem, true,
			"this judges a whole run, so \"for\" is only for `gputap watch`");
	if (!condition->amount)
		rule->finding = analyses_find_kind(condition->subject, condition->subject_length);
	if (rule->finding)
		return true;
	if (!condition->amount || condition->subject_length == 0)
		return problem_set(
			problem, true,
			"it takes a metric, < or >, and a number, or else a kind of finding");
	char sign = condition->amount[0];
	if (rule->is_budget && sign == '+')
		return problem_set(problem, true,
				   "a budget has no +; `gputap compare` judges changes");
	if (!rule->is_budget && sign != '+' && sign != '-' && condition->threshold != 0)
		return problem_set(problem, true,
				   "the threshold is a change from OLD, so it needs + or -");
	return names_statistic(rule) ||
	       problem_set(problem, true,
			   "a metric ends in .avg, .p50, .p95, .p99, .min, .max or .fps");
}

bool rule_parse(const char *text, bool is_budget, struct compare_rule *rule,
		struct problem *problem)
{
	*rule = (struct compare_rule){ .text = text + text_indent(text), .is_budget = is_budget };
	struct problem mistake;
	return (condition_parse(&rule->condition, text, &mistake) && check(rule, &mistake)) ||
	       problem_set(problem, true, "'%.200s' is not a rule like '%s': %s", rule->text,
			   is_budget ? "frame.interval.p99 > 20ms" : "frame.gpu.p95 > +3%",
			   mistake.text);
}

bool rule_is_relative(const struct compare_rule *rule)
{
	return !rule->is_budget && strcmp(rule->condition.unit, "%") == 0;
}

static int fold(char letter)
{
	return letter == '_' ? ' ' : tolower((unsigned char)letter);
}

/* Letter case does not count, and _ stands for a space. */
static bool starts_alike(const char *name, const char *typed, size_t length)
{
	size_t i = 0;
	while (i < length && name[i] && fold(name[i]) == fold(typed[i]))
		i++;
	return i == length;
}

static bool is_named_alike(const struct compare_rule *rule, const char *name)
{
	return name && strlen(name) == rule->condition.subject_length &&
	       starts_alike(name, rule->text, rule->condition.subject_length);
}

/* The very name comes first, then one that is alike, and then a counter's key. */
const struct compared_metric *rule_find_metric(const struct compare_rule *rule,
					       const struct comparison *comparison)
{
	const struct compared_metric *alike = NULL, *by_key = NULL;
	array_for_each(struct map_entry *, entry, &comparison->metrics.entries) {
		const struct compared_metric *metric = (*entry)->value;
		if (!by_key && is_named_alike(rule, metric->alias))
			by_key = metric;
		if (!is_named_alike(rule, metric->name))
			continue;
		if (memcmp(metric->name, rule->text, rule->condition.subject_length) == 0)
			return metric;
		alike = alike ? alike : metric;
	}
	return alike ? alike : by_key;
}

bool rule_is_of_frames(const struct compare_rule *rule)
{
	for (size_t i = 0; i < FRAME_KIND_COUNT; i++) {
		const char *word = frame_kind_name((enum frame_kind)i);
		if (starts_alike(rule->text, word, strlen(word)) && rule->text[strlen(word)] == '.')
			return true;
	}
	return false;
}
