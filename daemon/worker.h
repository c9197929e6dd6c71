/* A thread that does what might block the control thread, one job at a time and in order. */
#ifndef DAEMON_WORKER_H
#define DAEMON_WORKER_H

#include "daemon/loop.h"

struct worker;

/* The first member of whatever the two functions need. */
struct job {
	void (*run)(struct job *job);    /* on the worker */
	void (*finish)(struct job *job); /* then from the loop; it may free the job, or submit it */
};

/* Returns 0 or a negative errno. */
int worker_create(struct worker **created, struct loop *loop);

/*
 * Runs the loop until the jobs are finished. False if that takes too long: the thread is then left
 * in its job, and what that uses must not be freed.
 */
bool worker_destroy(struct worker *worker);

void worker_submit(struct worker *worker, struct job *job);

/* For how long the present job has run, or 0. */
int64_t worker_busy_ns(struct worker *worker);

#endif
