/* Follows processes, held values, gaps and marks through the sorted events. */
#ifndef METRICS_READER_REPLAY_H
#define METRICS_READER_REPLAY_H

#include "metrics/reader/reader.h"

/* Call it once the run has its bounds. It also finds the reader's from_ns and to_ns. */
void replay_events(struct reader *reader);

#endif
