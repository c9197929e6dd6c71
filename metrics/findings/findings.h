/* Says what changed or limited a run, from the timelines of its run. */
#ifndef METRICS_FINDINGS_FINDINGS_H
#define METRICS_FINDINGS_FINDINGS_H

#include "metrics/run.h"

/* Findings look at this many buckets at most, however fine the timelines are. */
#define FINDINGS_BUCKETS SERIES_BUCKETS

void findings_add(struct run *run);

#endif
