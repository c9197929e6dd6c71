/*
 * A second thread, which does jobs in the order that they were given. A job is a block of bytes,
 * written in place. Jobs go over in batches, and the thread starts with the first full one.
 */
#ifndef METRICS_READER_PIPELINE_H
#define METRICS_READER_PIPELINE_H

#include <stddef.h>

/* `work` does one job and returns its size, which must leave the next job aligned. */
struct pipeline *pipeline_create(size_t (*work)(void *data, const void *job), void *data);

/* Catch up first. */
void pipeline_destroy(struct pipeline *pipeline);

/* Returns room for a job of up to `size` bytes, which lasts until this is called again. */
void *pipeline_reserve(struct pipeline *pipeline, size_t size);

/* Makes a job of the start of that room. */
void pipeline_commit(struct pipeline *pipeline, size_t size);

/* Returns when every job is done. Those that had not gone over are done by the caller's thread. */
void pipeline_catch_up(struct pipeline *pipeline);

#endif
