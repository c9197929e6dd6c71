/*
 * A second thread, which does tasks in the order that they were given. A task is written in place.
 * They go over in batches, and the thread starts with the first full one.
 */
#ifndef METRICS_READER_PIPELINE_H
#define METRICS_READER_PIPELINE_H

#include <stddef.h>

struct aggregator;

/* The first member of whatever `run` needs. */
struct pipeline_task {
	void (*run)(struct aggregator *aggregator, const struct pipeline_task *task);
	size_t size; /* of the whole, which leaves the next task aligned */
};

struct pipeline *pipeline_create(struct aggregator *aggregator);

/* Catch up first. */
void pipeline_destroy(struct pipeline *pipeline);

/* Returns room for a task of up to `size` bytes, which lasts until this is called again. */
void *pipeline_reserve(struct pipeline *pipeline, size_t size);

/* Adds the task that was written there. */
void pipeline_commit(struct pipeline *pipeline, const struct pipeline_task *task);

/*
 * Returns when every task is done. Those that had not gone over are done by the caller's thread.
 * Room that is reserved stays so.
 */
void pipeline_catch_up(struct pipeline *pipeline);

#endif
