#include "base/parse.h"

#include "base/text.h"

/* Ticks call this with cold caches, where strtoll and its locale cost many times as much. */
const char *parse_leading_integer(const char *text, int64_t *value)
{
	text += text_indent(text);
	int sign = *text == '-' ? -1 : 1;
	const char *digits = text + (*text == '-' || *text == '+'), *end = digits;
	int64_t number = 0;
	for (; *end >= '0' && *end <= '9'; end++) {
		if (number > INT64_MAX / 10 || number < INT64_MIN / 10 ||
		    __builtin_add_overflow(10 * number, sign * (*end - '0'), &number))
			return NULL;
	}
	*value = number;
	return end == digits ? NULL : end;
}

bool parse_integer(const char *text, int64_t *value)
{
	const char *end = parse_leading_integer(text, value);
	return end && end[text_indent(end)] == '\0';
}
