/* The summary for a terminal. Control characters in formatted text are made harmless. */
#ifndef METRICS_TEXT_PAGE_H
#define METRICS_TEXT_PAGE_H

#include <stdio.h>

#include "base/table.h"
#include "metrics/run.h"

/* How many passes, marks or gaps the short form lists. */
#define SHORT_LINES 10
#define SHORT_PROCESSES 8

struct page {
	const struct run *run;
	bool in_full;
	FILE *out;
};

/* A format that begins with a newline leaves an empty line first. */
void page_line(const struct page *page, const char *format, ...) PRINTF_LIKE(2);

/* Breaks lines between words. */
void page_paragraph(const struct page *page, const char *first_indent, const char *indent,
		    const char *format, ...) PRINTF_LIKE(4);

/* How many of a list to print, and the line that stands for the others. */
size_t page_shown(const struct page *page, size_t count, size_t short_count);
void page_print_rest(const struct page *page, size_t rest, const char *what);

/* Prints a table unless it is empty, and finishes it. */
void page_print_table(const struct page *page, struct table *table);

/* A table of durations. `pass` is NULL for whole frames, and an empty series gets no row. */
void page_init_times(struct table *table);
void page_add_times(struct table *table, const char *pass, const char *name,
		    const struct series *series);

/* A table with a row of figures for each. */
void page_print_tracks(const struct page *page, struct track *const *tracks, size_t count);

/* `passes` are one process's render passes and dispatches, at least one. */
void page_print_passes(const struct page *page, struct frames *const *passes, size_t count);

/* The sections. The first has the submissions too. */
void page_print_frames(const struct page *page);
void page_print_gpus(const struct page *page);
void page_print_system(const struct page *page);

#endif
