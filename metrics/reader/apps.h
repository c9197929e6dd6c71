/* Arranges what each process drew: its main stream, its other streams, and its passes by cost. */
#ifndef METRICS_READER_APPS_H
#define METRICS_READER_APPS_H

#include "metrics/reader/reader.h"

/* Completes the reader's frames and moves them to the run, once the pipeline has caught up. */
void apps_finish(struct reader *reader);

#endif
