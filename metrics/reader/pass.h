/*
 * One pass over a file. Counter values and frames are the bulk, and their statistics cost more than
 * their decoding, so they go through the pipeline to a second thread. Events whose meaning depends
 * on order go to the sorter, and are replayed at the end.
 *
 *   stream -> packets -+-> counters -----> pipeline -> values -> cursor -+-> run
 *                      +-> track_events -> pipeline -> frames -----------+
 *                      +-> render_stages -> pipeline -> queue_work ------+
 *                      +-> ftrace, and the rest -> sorter -> replay -> cursor
 */
#ifndef METRICS_READER_PASS_H
#define METRICS_READER_PASS_H

#include "metrics/reader/reader.h"

/* Fills the reader's `run` by its `plan`. The rest of the reader starts as zeros. */
void pass_run(struct reader *reader, struct trace_input *input);

#endif
