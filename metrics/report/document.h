/* What the page's script is given: the summary's JSON, with what drawing it takes. */
#ifndef METRICS_REPORT_DOCUMENT_H
#define METRICS_REPORT_DOCUMENT_H

#include "metrics/json.h"
#include "metrics/run.h"

/* Appends the plots that it refers to. The caller owns the result. */
struct json_object *report_document(const struct run *run, struct array *plot_bytes);

#endif
