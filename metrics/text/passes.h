/* What a process gave to the GPU's queues: its submissions, and its passes by what they cost. */
#ifndef METRICS_TEXT_PASSES_H
#define METRICS_TEXT_PASSES_H

#include "metrics/text/page.h"

/* `passes` are one process's render passes and dispatches, at least one. */
void page_print_passes(const struct page *page, struct frames *const *passes, size_t count);
void page_print_submissions(const struct page *page);

#endif
