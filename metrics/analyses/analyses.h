/* Says what changed or limited a run. */
#ifndef METRICS_ANALYSES_ANALYSES_H
#define METRICS_ANALYSES_ANALYSES_H

#include "metrics/run.h"

/* Adds the findings, in time order, and the verdict. */
void analyse_run(struct run *run);

/* The kind of finding that has this name in any letter case, or NULL. */
const char *analyses_find_kind(const char *name, size_t length);

/* Whether a kind of finding is looked for only in a run that has frames. */
bool analyses_need_frames(const char *kind);

#endif
