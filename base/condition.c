#include "base/condition.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/quantity.h"
#include "base/text.h"

/* The last word "for" with white space before it, or else the end of the text. */
static const char *find_for(const char *text)
{
	const char *end = text + strlen(text);
	for (const char *at = end; at > text; at--) {
		if (is_space(at[-1]) && strncasecmp(at, "for", 3) == 0 &&
		    !isalpha((unsigned char)at[3]))
			return at;
	}
	return end;
}

static bool parse_for(struct condition *condition, const char *clause)
{
	return parse_duration(clause + strlen("for"), &condition->for_ns) && condition->for_ns > 0;
}

/* The amount ends at `limit`. */
static bool parse_amount(struct condition *condition, const char *limit, struct problem *problem)
{
	char *end;
	condition->threshold = strtod(condition->amount, &end);
	if (end == condition->amount || !isfinite(condition->threshold))
		return problem_set(problem, true, "what follows the comparison is not a number");
	end += text_indent(end);
	char *unit = condition->unit;
	format_into(unit, sizeof(condition->unit), "%.*s", (int)(limit - end), end);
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
	*condition = (struct condition){ .subject = text };
	const char *clause = find_for(sign ? sign : text);
	if (clause[0] && !parse_for(condition, clause)) {
		if (sign)
			return problem_set(problem, true,
					   "\"for\" takes a time above 0, such as 30s");
		clause += strlen(clause); /* the word is part of a name */
	}

	size_t length = (size_t)((sign ? sign : clause) - text);
	while (length > 0 && is_space(text[length - 1]))
		length--;
	condition->subject_length = length;
	if (!sign)
		return true;
	condition->is_above = sign[0] == '>';
	condition->allows_equal = sign[1] == '=';
	condition->amount = sign + 1 + condition->allows_equal;
	condition->amount += text_indent(condition->amount);
	return parse_amount(condition, clause, problem);
}

bool condition_holds(const struct condition *condition, double value, double threshold)
{
	return (condition->is_above ? value > threshold : value < threshold) ||
	       (condition->allows_equal && value == threshold);
}
