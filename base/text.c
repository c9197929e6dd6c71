#include "base/text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Returns the length of the character at `text`, or 0 if it is not valid UTF-8. */
static size_t decode(const char *text, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	*code = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;

	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	*code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3fU);
	}
	bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
	return *code < smallest[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

static bool is_control(uint32_t code)
{
	bool is_direction_mark = code == 0x061c || code == 0x200e || code == 0x200f;
	bool reorders_line = is_direction_mark || (code >= 0x2028 && code <= 0x202e) ||
			     (code >= 0x2066 && code <= 0x2069);
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders_line;
}

static void replace_unwanted(char *text, bool keep_controls)
{
	while (*text) {
		uint32_t code;
		size_t length = decode(text, &code);
		if (length == 0 || (!keep_controls && is_control(code)))
			*text++ = '?';
		else
			text += length;
	}
}

size_t text_control_length(const char *text, uint32_t *code)
{
	size_t length = decode(text, code);
	return is_control(*code) ? length : 0;
}

void text_make_utf8(char *text)
{
	replace_unwanted(text, true);
}

void text_make_printable(char *text)
{
	replace_unwanted(text, false);
}

size_t text_width(const char *text)
{
	size_t width = 0;
	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

char *text_trim(char *text)
{
	size_t length = strlen(text);
	while (length > 0 && is_space(text[length - 1]))
		text[--length] = '\0';
	return text + text_indent(text);
}

char *text_skip_byte_order_mark(char *text)
{
	static const char mark[] = "\xef\xbb\xbf";
	return strncmp(text, mark, strlen(mark)) == 0 ? text + strlen(mark) : text;
}

void text_add_to_list(char **list, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *item = xvasprintf(format, arguments), *before = *list;
	va_end(arguments);
	*list = xasprintf("%s%s%s", before ? before : "", before ? ", " : "", item);
	free(before);
	free(item);
}
