/* A summary as one HTML page that needs no network. */
#ifndef METRICS_REPORT_REPORT_H
#define METRICS_REPORT_REPORT_H

#include <stdio.h>

#include "metrics/reader/plan.h"
#include "metrics/run.h"

/* What to ask run_read for, apart from a window. */
#define REPORT_REQUEST ((struct read_request){ .main_detail = 65536, .detail = 8192 })

/* The caller checks `out` for errors. */
void report_write(const struct run *run, FILE *out);

#endif
