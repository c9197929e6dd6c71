/* Gives each track its key and its role. */
#ifndef METRICS_READER_KEYS_H
#define METRICS_READER_KEYS_H

#include "metrics/reader/store.h"

/* Call it once the run has all its tracks. A key that the trace gave is kept if it is free. */
void keys_assign(struct run *run);

/* By its name and key alone. */
bool keys_may_have_role(const struct track *track);

#endif
