#include "daemon/recording/watch_rule.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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

static bool parse_threshold(struct watch_rule *rule, char *text, struct problem *problem)
{
	if (rule->kind == RULE_RESET || rule->kind == RULE_STALL)
		return refuse(rule, "reset and stall take no threshold", problem);
	if (rule->kind != RULE_COUNTER) {
		int64_t ns;
		if (!rule->is_above || !parse_duration(text, &ns))
			return refuse(rule, "a frame rule reads like 'frame > 250ms'", problem);
		rule->threshold = (double)ns;
		return true;
	}

	char *unit;
	rule->threshold = strtod(text, &unit);
	if (unit == text || !isfinite(rule->threshold))
		return refuse(rule, "a number must follow the comparison", problem);
	if (unit[0] == ',')
		return refuse(rule, "write its number without a comma, as in 90.5 or 1500",
			      problem);
	format_into(rule->unit, sizeof(rule->unit), "%s", text_trim(unit));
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

	char *comparison = strpbrk(copy, "<>");
	if (comparison) {
		rule->is_above = comparison[0] == '>';
		rule->allows_equal = comparison[1] == '=';
		*comparison = '\0';
	}
	format_into(rule->subject, sizeof(rule->subject), "%s", text_trim(copy));
	for (enum watch_rule_kind kind = RULE_FRAME; kind < ARRAY_LEN(keywords); kind++) {
		if (strcasecmp(rule->subject, keywords[kind]) == 0)
			rule->kind = kind;
	}

	if (comparison && rule->subject[0])
		return parse_threshold(rule, comparison + 1 + rule->allows_equal, problem);
	return rule->kind == RULE_RESET || rule->kind == RULE_STALL ||
	       refuse(rule,
		      "rules read like 'GPU temperature > 90', 'frame > 250ms', reset or stall",
		      problem);
}
