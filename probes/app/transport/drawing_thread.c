#include "probes/app/transport/drawing_thread.h"

#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"

static _Thread_local int32_t own_id;

static void forget_id_in_child(void)
{
	own_id = 0;
}

__attribute__((constructor)) static void watch_for_fork(void)
{
	pthread_atfork(NULL, NULL, forget_id_in_child);
}

int32_t drawing_thread_id(void)
{
	if (!own_id)
		own_id = gettid();
	return own_id;
}

void drawing_thread_end_frame(struct drawing_thread *thread, struct frame_record *record)
{
	int64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	record->tid = drawing_thread_id();
	/*
	 * The two clocks are not read at one moment, which could make a busy thread exceed 100 %.
	 */
	if (record->tid == thread->tid && record->interval_ns != FRAME_UNKNOWN)
		record->frame.thread_cpu_ns = MIN(cpu_ns - thread->cpu_ns, record->interval_ns);
	*thread = (struct drawing_thread){ record->tid, cpu_ns };
}
