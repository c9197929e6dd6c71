#include "daemon/worker.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/util.h"
#include "daemon/abandoned_thread.h"

#define LAST_JOBS_NS (2 * NS_PER_S)

struct worker {
	struct loop *loop;
	struct loop_watch *has_run;
	pthread_t thread;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct array jobs;  /* struct job *, oldest first; only the control thread changes it */
	size_t run_count;   /* how many of them only wait to be finished */
	int64_t started_ns; /* of the one that runs, or 0 */
	bool is_ending;
};

static void *run_jobs(void *data)
{
	struct worker *worker = data;
	pthread_mutex_lock(&worker->lock);
	while (!worker->is_ending) {
		if (worker->run_count == array_count(&worker->jobs, struct job *)) {
			pthread_cond_wait(&worker->changed, &worker->lock);
			continue;
		}
		struct job *job = ((struct job **)worker->jobs.data)[worker->run_count];
		worker->started_ns = clock_now_ns();
		pthread_mutex_unlock(&worker->lock);

		job->run(job);

		pthread_mutex_lock(&worker->lock);
		worker->started_ns = 0;
		worker->run_count++;
		if (!worker->is_ending)
			eventfd_write(watch_fd(worker->has_run), 1);
	}
	pthread_mutex_unlock(&worker->lock);
	return NULL;
}

/* The descriptor is a semaphore, so this is called once for each job. */
static void finish_job(void *data, uint32_t events)
{
	(void)events;
	struct worker *worker = data;
	if (eventfd_read(watch_fd(worker->has_run), &(eventfd_t){ 0 }) < 0)
		return;
	pthread_mutex_lock(&worker->lock);
	struct job *job = *(struct job **)worker->jobs.data;
	array_remove_pointer(&worker->jobs, job);
	worker->run_count--;
	pthread_mutex_unlock(&worker->lock);
	job->finish(job);
}

int worker_create(struct worker **created, struct loop *loop)
{
	struct worker *worker = xcalloc(1, sizeof(*worker));
	*worker = (struct worker){
		.loop = loop,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	int fd = eventfd(0, EFD_SEMAPHORE | EFD_NONBLOCK | EFD_CLOEXEC);
	worker->has_run = loop_watch(loop, fd, EPOLLIN, finish_job, worker);
	int error =
		worker->has_run ? pthread_create(&worker->thread, NULL, run_jobs, worker) : errno;
	if (!error) {
		pthread_setname_np(worker->thread, "gputap-worker");
		*created = worker;
		return 0;
	}
	watch_destroy(worker->has_run);
	free(worker);
	return -error;
}

static void give_up(void *data, uint32_t events)
{
	(void)events;
	*(bool *)data = true;
}

bool worker_destroy(struct worker *worker)
{
	bool is_late = false;
	struct loop_watch *timer = loop_timer(worker->loop, give_up, &is_late);
	timer_set(timer, clock_now_ns() + LAST_JOBS_NS);
	while (worker->jobs.size && !is_late)
		loop_dispatch(worker->loop);
	watch_destroy(timer);

	pthread_mutex_lock(&worker->lock);
	worker->is_ending = true;
	pthread_mutex_unlock(&worker->lock);
	pthread_cond_signal(&worker->changed);
	watch_destroy(worker->has_run);
	if (is_late) {
		thread_abandon(worker->thread, worker);
		return false;
	}
	pthread_join(worker->thread, NULL);
	array_finish(&worker->jobs);
	free(worker);
	return true;
}

void worker_submit(struct worker *worker, struct job *job)
{
	pthread_mutex_lock(&worker->lock);
	array_add_pointer(&worker->jobs, job);
	pthread_mutex_unlock(&worker->lock);
	pthread_cond_signal(&worker->changed);
}

int64_t worker_busy_ns(struct worker *worker)
{
	pthread_mutex_lock(&worker->lock);
	int64_t started_ns = worker->started_ns;
	pthread_mutex_unlock(&worker->lock);
	return started_ns ? clock_now_ns() - started_ns : 0;
}
