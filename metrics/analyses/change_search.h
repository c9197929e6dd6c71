/* Cuts a workload's run into steady stretches, and finds the turns for the worse between them. */
#ifndef METRICS_ANALYSES_CHANGE_SEARCH_H
#define METRICS_ANALYSES_CHANGE_SEARCH_H

#include "metrics/analyses/change.h"

/* Gives the cause of a change, or NULL if nothing got worse. */
typedef const struct analysis *(*cause_finder)(const struct change *change);

/*
 * Returns an array of struct change, the most harmful first, for the caller to finish. Takes
 * single very long frames out of the workload's values.
 */
struct array changes_find(struct workload *workload, cause_finder find_cause);

#endif
