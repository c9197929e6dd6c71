#include "metrics/compare/markup.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static char *format_printable(const char *format, va_list arguments)
{
	char *text = xvasprintf(format, arguments);
	text_make_printable(text);
	return text;
}

void markdown_print(FILE *out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = format_printable(format, arguments);
	va_end(arguments);
	for (const char *letter = text; *letter; letter++)
		fprintf(out, strchr("\\`*_[]<>|&#!~$", *letter) ? "\\%c" : "%c", *letter);
	free(text);
}

void xml_print(FILE *out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = format_printable(format, arguments);
	va_end(arguments);
	for (char *letter = text; *letter; letter++) {
		/* U+FFFE and U+FFFF are valid UTF-8, and not allowed in XML. They become U+FFFD. */
		if (strncmp(letter, "\xef\xbf", 2) == 0 && (unsigned char)letter[2] > 0xbd)
			letter[2] = '\xbd';
		fprintf(out, strchr("<>&\"'", *letter) ? "&#%d;" : "%c", *letter);
	}
	free(text);
}
