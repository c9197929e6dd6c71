#ifndef METRICS_FINDINGS_MEMORY_H
#define METRICS_FINDINGS_MEMORY_H

#include "metrics/run.h"

/* Adds a finding for memory that keeps growing, as against a load that levels off. */
void find_memory_growth(struct run *run);

#endif
