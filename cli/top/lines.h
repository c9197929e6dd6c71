/* Lines of text for people, before they are printed or drawn. */
#ifndef CLI_TOP_LINES_H
#define CLI_TOP_LINES_H

#include "base/table.h"

enum top_style {
	TOP_STYLE_PLAIN,
	TOP_STYLE_HEADING,
	TOP_STYLE_WARNING,
};

struct top_line {
	char *text; /* printable */
	enum top_style style;
	const struct gauge_history *history; /* a graph that follows the text, or NULL */
};

/* `lines` is an array of struct top_line. The result lasts until the next is added. */
struct top_line *lines_add(struct array *lines, enum top_style style, const char *format, ...)
	PRINTF_LIKE(3);

/* Adds the titles as a heading, and a line for each row. Finishes the table. */
void lines_add_table(struct array *lines, struct table *table);

void lines_finish(struct array *lines);

#endif
