/* Takes frames, from a trace or a timer dump, through the pipeline to their series. */
#ifndef METRICS_READER_FRAMES_H
#define METRICS_READER_FRAMES_H

#include "base/frame.h"
#include "metrics/reader/reader.h"

/*
 * Texts are store_text's. A process is told from others of its pid by `first_name`, so that it
 * stays one when it renames itself.
 */
void frames_add(struct reader *reader, const struct frame *frame, const char *first_name);

/* Completes the run's frames and puts them in order, once the pipeline has caught up. */
void frames_finish(struct aggregator *aggregator);

#endif
