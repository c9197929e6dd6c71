/*
 * The busy threads of one process. Only they are read at each tick. The others are surveyed when
 * the process has used CPU time that the busy ones do not account for.
 */
#ifndef PROBES_SYSTEM_THREADS_H
#define PROBES_SYSTEM_THREADS_H

#include "probes/sample.h"

#define THREADS_MAX_BUSY 16
#define THREADS_MAX_SURVEYED 1024

struct busy_thread {
	int32_t tid;
	int fd; /* its schedstat */
	char name[THREAD_NAME_MAX + 1];
	int64_t running_ns, waiting_ns; /* since it began; waiting is for a core */
	unsigned idle_ticks;
};

struct surveyed_thread {
	int32_t tid;
	int64_t running_ns;
};

struct thread_watch {
	int32_t pid;
	unsigned *spare_files; /* how many more may be kept open, by all watches together */
	struct busy_thread busy[THREADS_MAX_BUSY];
	size_t busy_count;

	int64_t process_ns;  /* its CPU time at the last tick */
	int64_t usual_ns;    /* what the other threads used in the tick of an empty survey */
	unsigned survey_age; /* in ticks */
	size_t surveyed_count;
	struct surveyed_thread surveyed[THREADS_MAX_SURVEYED];
};

void thread_watch_init(struct thread_watch *watch, int32_t pid, unsigned *spare_files);
void thread_watch_finish(struct thread_watch *watch);

/* Brings `busy` up to date. `process_ns` is the CPU time of the whole process. */
void thread_watch_tick(struct thread_watch *watch, int64_t process_ns);

/* Threads name themselves after they start, and the main one at each exec. */
void thread_watch_read_names(struct thread_watch *watch);

#endif
