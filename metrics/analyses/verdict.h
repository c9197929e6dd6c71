/* The one line that says how a run went, or why that cannot be told. */
#ifndef METRICS_ANALYSES_VERDICT_H
#define METRICS_ANALYSES_VERDICT_H

#include "metrics/run.h"

/* An app with fewer frames is not judged. */
#define VERDICT_LEAST_FRAMES 30

/* `app` is the main one of those that are judged, or NULL. The caller frees the result. */
char *verdict_create(const struct run *run, const struct frames *app);

#endif
