#include "base/parse.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/util.h"

struct suffix {
	const char *text;
	double scale;
};

static const struct suffix duration_suffixes[] = {
	{ "ns", 1 },   { "us", 1e3 },   { "\u00b5s", 1e3 }, { "ms", 1e6 },    { "s", 1e9 },
	{ "m", 60e9 }, { "min", 60e9 }, { "h", 3600e9 },    { "d", 86400e9 },
};

static const struct suffix size_suffixes[] = {
	{ "", 1 },         { "B", 1 },       { "K", 0x1p10 },   { "KB", 0x1p10 },
	{ "KiB", 0x1p10 }, { "M", 0x1p20 },  { "MB", 0x1p20 },  { "MiB", 0x1p20 },
	{ "G", 0x1p30 },   { "GB", 0x1p30 }, { "GiB", 0x1p30 },
};

static bool is_blank(const char *text)
{
	return text[text_indent(text)] == '\0';
}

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
	return end && is_blank(end);
}

static bool parse_scaled(const char *text, const struct suffix *suffixes, size_t count,
			 int64_t *value)
{
	text += text_indent(text);
	char *end;
	double number = strtod(text, &end);
	if (end == text || end != text + strspn(text, "0123456789."))
		return false;

	end += text_indent(end);
	for (size_t i = 0; i < count; i++) {
		size_t length = strlen(suffixes[i].text);
		if (strncasecmp(end, suffixes[i].text, length) != 0 || !is_blank(end + length))
			continue;
		double scaled = number * suffixes[i].scale + 0.5;
		/* Leaves room to add the result to a clock reading. */
		if (scaled >= 0x1p61)
			return false;
		*value = (int64_t)scaled;
		return true;
	}
	return false;
}

bool parse_duration(const char *text, int64_t *ns)
{
	return parse_scaled(text, duration_suffixes, ARRAY_LEN(duration_suffixes), ns);
}

bool parse_size(const char *text, int64_t *bytes)
{
	return parse_scaled(text, size_suffixes, ARRAY_LEN(size_suffixes), bytes);
}
