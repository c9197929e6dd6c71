#include "metrics/compare/markup.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static void print_escaped(enum markup markup, FILE *out, const char *raw)
{
	const char *special = markup == XML ? "<>&\"'" : "\\`*_[]<>|&#!~$";
	char *text = xstrdup(raw);
	text_make_printable(text);
	for (char *letter = text; *letter; letter++) {
		/* U+FFFE and U+FFFF are valid UTF-8, and not allowed in XML. They become U+FFFD. */
		if (strncmp(letter, "\xef\xbf", 2) == 0 && (unsigned char)letter[2] > 0xbd)
			letter[2] = '\xbd';
		if (strchr(special, *letter))
			fprintf(out, markup == XML ? "&#%d;" : "\\%c", *letter);
		else
			fputc(*letter, out);
	}
	free(text);
}

void markup_print(enum markup markup, FILE *out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	for (const char *place; (place = strstr(format, "%s")); format = place + 2) {
		fwrite(format, 1, (size_t)(place - format), out);
		print_escaped(markup, out, va_arg(arguments, const char *));
	}
	va_end(arguments);
	fputs(format, out);
}
