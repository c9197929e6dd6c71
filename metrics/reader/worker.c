#include "metrics/reader/worker.h"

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
	size_t begin, end; /* of the jobs that wait */
};

struct worker {
	size_t (*work)(void *data, const void *job);
	void *data;
	struct batch filling;

	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct batch handed_over[BATCHES];
	size_t submitted, done;
	bool is_ending;
};

struct worker *worker_create(size_t (*work)(void *data, const void *job), void *data)
{
	struct worker *worker = xcalloc(1, sizeof(*worker));
	*worker = (struct worker){ work, data, .lock = PTHREAD_MUTEX_INITIALIZER,
				   .changed = PTHREAD_COND_INITIALIZER };
	return worker;
}

void worker_destroy(struct worker *worker)
{
	if (worker->submitted > 0) {
		pthread_mutex_lock(&worker->lock);
		worker->is_ending = true;
		pthread_cond_signal(&worker->changed);
		pthread_mutex_unlock(&worker->lock);
		pthread_join(worker->thread, NULL);
	}
	for (size_t i = 0; i < BATCHES; i++)
		free(worker->handed_over[i].bytes);
	free(worker->filling.bytes);
	free(worker);
}

/* By value, so that the loop reads nothing that the other thread keeps writing beside. */
static void work_through(struct batch batch, size_t (*work)(void *data, const void *job),
			 void *data)
{
	while (batch.begin < batch.end)
		batch.begin += work(data, batch.bytes + batch.begin);
}

static void *run(void *data)
{
	struct worker *worker = data;
	pthread_mutex_lock(&worker->lock);
	while (!worker->is_ending) {
		if (worker->done == worker->submitted) {
			pthread_cond_wait(&worker->changed, &worker->lock);
			continue;
		}
		pthread_mutex_unlock(&worker->lock);
		work_through(worker->handed_over[worker->done % BATCHES], worker->work,
			     worker->data);
		pthread_mutex_lock(&worker->lock);
		worker->done++;
		pthread_cond_signal(&worker->changed);
	}
	pthread_mutex_unlock(&worker->lock);
	return NULL;
}

static void wait_for_backlog(struct worker *worker, size_t most)
{
	pthread_mutex_lock(&worker->lock);
	while (worker->submitted - worker->done > most)
		pthread_cond_wait(&worker->changed, &worker->lock);
	pthread_mutex_unlock(&worker->lock);
}

void worker_catch_up(struct worker *worker)
{
	wait_for_backlog(worker, 0);
	work_through(worker->filling, worker->work, worker->data);
	worker->filling.begin = worker->filling.end;
}

/* A batch that grew for one huge job stays here, so that there are never several such. */
static bool hand_over(struct worker *worker)
{
	struct batch full = worker->filling;
	if (full.begin == full.end || full.capacity > BATCH_BYTES ||
	    (worker->submitted == 0 && pthread_create(&worker->thread, NULL, run, worker) != 0))
		return false;
	wait_for_backlog(worker, BATCHES - 1);
	struct batch *slot = &worker->handed_over[worker->submitted % BATCHES];
	worker->filling = *slot;
	*slot = full;

	pthread_mutex_lock(&worker->lock);
	worker->submitted++;
	pthread_cond_signal(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
	return true;
}

void *worker_reserve(struct worker *worker, size_t size)
{
	struct batch *batch = &worker->filling;
	if (size <= batch->capacity - batch->end)
		return batch->bytes + batch->end;

	if (!hand_over(worker))
		worker_catch_up(worker);
	batch->begin = batch->end = 0;
	if (batch->capacity != MAX(size, BATCH_BYTES)) {
		batch->capacity = MAX(size, BATCH_BYTES);
		batch->bytes = xreallocarray(batch->bytes, batch->capacity, 1);
	}
	return batch->bytes;
}

/*
 * The worker's core still holds the lines that it read last time round. Where the two cores share
 * no cache, taking each line back only when it is written would double the time of a summary.
 */
#ifdef __x86_64__
__attribute__((target("prfchw")))
#endif
void worker_commit(struct worker *worker, size_t size)
{
	struct batch *batch = &worker->filling;
	size_t claim_end = MIN(batch->end + size + CLAIM_AHEAD_BYTES, batch->capacity);
	for (size_t at = batch->end + CLAIM_AHEAD_BYTES; at < claim_end; at += CACHE_LINE_BYTES)
		__builtin_prefetch(batch->bytes + at, 1);
	batch->end += size;
}
