#include "cli/top/lines.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "metrics/memory_stream.h"

struct top_line *lines_add(struct array *lines, enum top_style style, const char *format, ...)
{
	struct top_line *line = array_add(lines, sizeof(*line));
	va_list arguments;
	va_start(arguments, format);
	line->text = xvasprintf(format, arguments);
	va_end(arguments);
	text_make_printable(line->text);
	line->style = style;
	return line;
}

void lines_add_table(struct array *lines, struct table *table)
{
	struct array text = { 0 };
	FILE *stream = memory_stream_open(&text);
	table_print_text(table, "", stream);
	fputc('\0', stream);
	fclose(stream);
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n")) && rest;)
		lines_add(lines, line == text.data ? TOP_STYLE_HEADING : TOP_STYLE_PLAIN, "%s",
			  line);
	array_finish(&text);
	table_finish(table);
}

void lines_finish(struct array *lines)
{
	array_for_each(struct top_line, line, lines)
		free(line->text);
	array_finish(lines);
}
