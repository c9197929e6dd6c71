#include "metrics/reader/pipeline.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/util.h"

#define BATCHES 2
#define BATCH_BYTES ((size_t)384 << 10)
#define CACHE_LINE_BYTES 64
#define CLAIM_AHEAD_BYTES 2048

struct batch {
	char *bytes;
	size_t capacity;
	size_t begin, end; /* of the tasks that wait */
};

struct pipeline {
	struct aggregator *aggregator;
	struct batch filling;

	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct batch handed_over[BATCHES];
	size_t submitted, done;
	bool is_ending;
};

struct pipeline *pipeline_create(struct aggregator *aggregator)
{
	struct pipeline *pipeline = xcalloc(1, sizeof(*pipeline));
	*pipeline = (struct pipeline){ aggregator, .lock = PTHREAD_MUTEX_INITIALIZER,
				       .changed = PTHREAD_COND_INITIALIZER };
	return pipeline;
}

void pipeline_destroy(struct pipeline *pipeline)
{
	if (pipeline->submitted > 0) {
		pthread_mutex_lock(&pipeline->lock);
		pipeline->is_ending = true;
		pthread_cond_signal(&pipeline->changed);
		pthread_mutex_unlock(&pipeline->lock);
		pthread_join(pipeline->thread, NULL);
	}
	for (size_t i = 0; i < BATCHES; i++)
		free(pipeline->handed_over[i].bytes);
	free(pipeline->filling.bytes);
	free(pipeline);
}

/* By value, so that the loop reads nothing that the other thread keeps writing beside. */
static void work_through(struct batch batch, struct aggregator *aggregator)
{
	while (batch.begin < batch.end) {
		const struct pipeline_task *task = (const void *)(batch.bytes + batch.begin);
		task->run(aggregator, task);
		batch.begin += task->size;
	}
}

static void *run(void *data)
{
	struct pipeline *pipeline = data;
	pthread_mutex_lock(&pipeline->lock);
	while (!pipeline->is_ending) {
		if (pipeline->done == pipeline->submitted) {
			pthread_cond_wait(&pipeline->changed, &pipeline->lock);
			continue;
		}
		pthread_mutex_unlock(&pipeline->lock);
		work_through(pipeline->handed_over[pipeline->done % BATCHES], pipeline->aggregator);
		pthread_mutex_lock(&pipeline->lock);
		pipeline->done++;
		pthread_cond_signal(&pipeline->changed);
	}
	pthread_mutex_unlock(&pipeline->lock);
	return NULL;
}

static void wait_for_backlog(struct pipeline *pipeline, size_t most)
{
	pthread_mutex_lock(&pipeline->lock);
	while (pipeline->submitted - pipeline->done > most)
		pthread_cond_wait(&pipeline->changed, &pipeline->lock);
	pthread_mutex_unlock(&pipeline->lock);
}

void pipeline_catch_up(struct pipeline *pipeline)
{
	wait_for_backlog(pipeline, 0);
	work_through(pipeline->filling, pipeline->aggregator);
	pipeline->filling.begin = pipeline->filling.end;
}

/* A batch that grew for one huge task stays here, so that there are never several such. */
static bool hand_over(struct pipeline *pipeline)
{
	struct batch full = pipeline->filling;
	if (full.begin == full.end || full.capacity > BATCH_BYTES ||
	    (pipeline->submitted == 0 &&
	     pthread_create(&pipeline->thread, NULL, run, pipeline) != 0))
		return false;
	wait_for_backlog(pipeline, BATCHES - 1);
	struct batch *slot = &pipeline->handed_over[pipeline->submitted % BATCHES];
	pipeline->filling = *slot;
	*slot = full;

	pthread_mutex_lock(&pipeline->lock);
	pipeline->submitted++;
	pthread_cond_signal(&pipeline->changed);
	pthread_mutex_unlock(&pipeline->lock);
	return true;
}

void *pipeline_reserve(struct pipeline *pipeline, size_t size)
{
	struct batch *batch = &pipeline->filling;
	/* With frequent catching up, all tasks then stay on this core, and so do their series. */
	if (batch->begin == batch->end)
		batch->begin = batch->end = 0;
	if (size <= batch->capacity - batch->end)
		return batch->bytes + batch->end;

	if (!hand_over(pipeline))
		pipeline_catch_up(pipeline);
	batch->begin = batch->end = 0;
	if (batch->capacity != MAX(size, BATCH_BYTES)) {
		batch->capacity = MAX(size, BATCH_BYTES);
		batch->bytes = xreallocarray(batch->bytes, batch->capacity, 1);
	}
	return batch->bytes;
}

/*
 * The other core still holds the lines that it read last time round. Where the two cores share
 * no cache, taking each line back only when it is written would double the time of a summary.
 */
#ifdef __x86_64__
__attribute__((target("prfchw")))
#endif
void pipeline_commit(struct pipeline *pipeline, const struct pipeline_task *task)
{
	struct batch *batch = &pipeline->filling;
	size_t claim_end = MIN(batch->end + task->size + CLAIM_AHEAD_BYTES, batch->capacity);
	for (size_t at = batch->end + CLAIM_AHEAD_BYTES; at < claim_end; at += CACHE_LINE_BYTES)
		__builtin_prefetch(batch->bytes + at, 1);
	batch->end += task->size;
}
