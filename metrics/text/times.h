/* What the sections on frames and on submissions have in common. */
#ifndef METRICS_TEXT_TIMES_H
#define METRICS_TEXT_TIMES_H

#include "metrics/text/page.h"

/* A table of durations. `pass` is NULL for whole frames, and an empty series gets no row. */
void page_init_times(struct table *table);
void page_add_times(struct table *table, const char *pass, const char *name,
		    const struct series *series);

void page_print_renderer(const struct page *page, const struct frames *frames);

#endif
