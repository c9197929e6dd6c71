#include "metrics/text/page.h"

#include <stdlib.h>

#include "base/text.h"

#define PAGE_COLUMNS 80

void page_line(const struct page *page, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	text_make_printable(text + (format[0] == '\n'));
	fprintf(page->out, "%s\n", text);
	free(text);
}

void page_paragraph(const struct page *page, const char *first_indent, const char *indent,
		    const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	text_make_printable(text);

	fputs(first_indent, page->out);
	size_t column = strlen(first_indent);
	const char *space = "";
	for (char *rest = text, *word; (word = strtok_r(NULL, " ", &rest)); space = " ") {
		size_t width = text_width(word);
		if (*space && column + 1 + width > PAGE_COLUMNS) {
			fputc('\n', page->out);
			column = 0;
			space = indent;
		}
		fprintf(page->out, "%s%s", space, word);
		column += strlen(space) + width;
	}
	fputc('\n', page->out);
	free(text);
}

size_t page_shown(const struct page *page, size_t count, size_t short_count)
{
	/* A line that stands for one row saves nothing. */
	return page->in_full || count <= short_count + 1 ? count : short_count;
}

void page_print_rest(const struct page *page, size_t rest, const char *what)
{
	if (rest > 0)
		page_paragraph(page, "  ", "  ", "and %zu more %s; --all lists them", rest, what);
}

void page_print_table(const struct page *page, struct table *table)
{
	if (table_row_count(table) > 0)
		table_print_text(table, "  ", page->out);
	table_finish(table);
}
