#include "base/condition.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static bool parse_amount(struct condition *condition, struct problem *problem)
{
	char *end;
	condition->threshold = strtod(condition->amount, &end);
	if (end == condition->amount || !isfinite(condition->threshold))
		return problem_set(problem, true, "what follows the comparison is not a number");
	char *unit = condition->unit;
	format_into(unit, sizeof(condition->unit), "%s", end + text_indent(end));
	text_trim(unit);
	return !unit[0] || isalpha((unsigned char)unit[0]) || unit[0] & 0x80 || unit[0] == '/' ||
	       strcmp(unit, "%") == 0 ||
	       problem_set(problem, true,
			   "only %% or a unit may follow the number, which has no comma");
}

bool condition_parse(struct condition *condition, const char *text, struct problem *problem)
{
	/* Names may hold anything, so the comparison is the last one. */
	text += text_indent(text);
	const char *sign = NULL;
	for (const char *next = text; (next = strpbrk(next, "<>")); next++)
		sign = next;
	size_t length = sign ? (size_t)(sign - text) : strlen(text);
	while (length > 0 && is_space(text[length - 1]))
		length--;
	*condition = (struct condition){ .subject = text, .subject_length = length };
	if (!sign)
		return true;
	condition->is_above = sign[0] == '>';
	condition->allows_equal = sign[1] == '=';
	condition->amount = sign + 1 + condition->allows_equal;
	condition->amount += text_indent(condition->amount);
	return parse_amount(condition, problem);
}

bool condition_holds(const struct condition *condition, double value, double threshold)
{
	return (condition->is_above ? value > threshold : value < threshold) ||
	       (condition->allows_equal && value == threshold);
}
