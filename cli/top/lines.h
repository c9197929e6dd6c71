/* Lines of text for people, before they are printed or drawn. */
#ifndef CLI_TOP_LINES_H
#define CLI_TOP_LINES_H

#include "base/table.h"

#define STRIP_MARGIN 2 /* columns between a text and its graph */

enum top_style {
	TOP_STYLE_PLAIN,
	TOP_STYLE_FAINT,
	TOP_STYLE_HEADING,
	TOP_STYLE_WARNING,
};

/* One line's part of a graph, which follows the text up to the right edge. */
struct top_strip {
	const struct top_graph *graph; /* NULL for none */
	size_t row;                    /* 0 is the lowest */
	size_t row_count;
	size_t color; /* graphs with the same number look alike */
};

struct top_line {
	char *text; /* printable */
	enum top_style style;
	struct top_strip strip;
};

/* `lines` is an array of struct top_line. The result lasts until the next is added. */
struct top_line *lines_add(struct array *lines, enum top_style style, const char *format, ...)
	PRINTF_LIKE(3);

/* Adds the titles as a heading, and a line for each row. Finishes the table. */
void lines_add_table(struct array *lines, struct table *table);

void lines_finish(struct array *lines);

#endif
