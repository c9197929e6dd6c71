#include "daemon/sampler/thread.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "daemon/abandoned_thread.h"
#include "daemon/sampler/device.h"
#include "daemon/sampler/task.h"

#define LONGEST_WAIT_NS NS_PER_S

enum order {
	ORDER_RUN,
	ORDER_READ_AND_END,
	ORDER_END,
};

struct sampler_thread {
	pthread_t handle;
	int timer_fd;
	int64_t period_ns;
	int64_t buffer_ns;
	int64_t next_tick_ns; /* the thread's own */
	struct ring ring;
	struct array tasks; /* struct sampler_task */
	_Atomic enum order order;
	atomic_bool has_ended;

	/* The timer is also how the control thread wakes it, so the lock is for setting that. */
	pthread_mutex_t lock;
	atomic_bool is_called;
	_Atomic unsigned calls;
	_Atomic unsigned calls_answered;

	/* The control thread's. */
	unsigned calls_drained;
	int64_t called_ns;
};

static void set_timer(const struct sampler_thread *thread, int64_t first_ns, int64_t period_ns)
{
	struct itimerspec times = {
		.it_value = timespec_from_ns(first_ns),
		.it_interval = timespec_from_ns(period_ns),
	};
	timerfd_settime(thread->timer_fd, TFD_TIMER_ABSTIME, &times, NULL);
}

static void tick(struct sampler_thread *thread, uint64_t ticks, int64_t min_gap_ns)
{
	int64_t now_ns = clock_now_ns();
	array_for_each(struct sampler_task, task, &thread->tasks) {
		enum order order = atomic_load(&thread->order);
		if (order == ORDER_END)
			break;
		task->due_in_ns -= (int64_t)ticks * thread->period_ns;
		if (task->due_in_ns > 0 && order == ORDER_RUN)
			continue;
		int64_t period_ns = task->read_period_ns;
		int64_t missed = task->due_in_ns > -period_ns ? 0 : -task->due_in_ns / period_ns;
		task->due_in_ns += (missed + 1) * period_ns;
		task->missed_ticks += (uint32_t)MIN(missed, INT32_MAX);
		now_ns = task_run(task, &thread->ring, now_ns, min_gap_ns);
	}
}

/* A work signal needs two readings to open the gate, and a long period must not be lost to that. */
static bool start_over_soon(struct sampler_thread *thread)
{
	int64_t delay_ns = thread->period_ns;
	array_for_each(const struct sampler_task, task, &thread->tasks) {
		if (task->is_paused)
			delay_ns = MIN(delay_ns, task->sampled->source->gpu->power.pause_after_ns);
	}
	if (delay_ns == thread->period_ns)
		return false;
	thread->next_tick_ns = clock_now_ns() + delay_ns;
	pthread_mutex_lock(&thread->lock);
	if (!atomic_load(&thread->is_called))
		set_timer(thread, thread->next_tick_ns, thread->period_ns);
	pthread_mutex_unlock(&thread->lock);
	return true;
}

/* Returns false if the thread is to end. A tick that the call has displaced comes after it. */
static bool answer_call(struct sampler_thread *thread, bool is_first)
{
	pthread_mutex_lock(&thread->lock);
	atomic_store(&thread->is_called, false);
	unsigned calls = atomic_load(&thread->calls);
	enum order order = atomic_load(&thread->order);
	set_timer(thread, thread->next_tick_ns, thread->period_ns);
	pthread_mutex_unlock(&thread->lock);

	array_for_each(struct sampler_task, task, &thread->tasks) {
		if (order == ORDER_RUN || (order != ORDER_END && task->trails_clock))
			task_run_extra(task, &thread->ring);
	}
	if (order != ORDER_RUN) {
		tick(thread, 1, is_first ? 0 : shortest_interval_ns(thread->period_ns, true));
		return false;
	}
	atomic_store(&thread->calls_answered, calls);
	return true;
}

static void *run(void *data)
{
	struct sampler_thread *thread = data;
	for (bool is_first = true, starts_over = false;;) {
		uint64_t ticks;
		if (read(thread->timer_fd, &ticks, sizeof(ticks)) < 0)
			continue;
		if (atomic_load(&thread->is_called)) {
			if (answer_call(thread, is_first))
				continue;
			break;
		}
		thread->next_tick_ns += (int64_t)ticks * thread->period_ns;
		int64_t min_gap_ns = shortest_interval_ns(thread->period_ns, false);
		tick(thread, ticks, is_first || starts_over ? 0 : min_gap_ns);
		starts_over = is_first && start_over_soon(thread);
		is_first = false;
	}
	array_for_each(struct sampler_task, task, &thread->tasks)
		task_leave(task);
	atomic_store(&thread->has_ended, true);
	return NULL;
}

static size_t ring_capacity(const struct sampler_thread *thread, int64_t buffer_ns)
{
	size_t capacity = 0, largest = 0;
	array_for_each(const struct sampler_task, task, &thread->tasks) {
		size_t ticks = (size_t)(buffer_ns / task->request.period_ns) + 4;
		size_t values = task->sample.value_count;
		size_t rows = task->sample.rows ? task->sampled->planned_rows : 0;
		/* Changes come in bursts, however long the period is. */
		capacity += task->sampled->source->reports_changes
				    ? 4096 * record_size(values, 1)
				    : ticks * (record_size(values, rows) + sizeof(uint64_t));
		largest = MAX(largest, record_size(values, rows ? SAMPLE_MAX_PROCESSES : 0));
	}
	return MAX(capacity, 2 * largest);
}

static void free_thread(struct sampler_thread *thread)
{
	array_for_each(struct sampler_task, task, &thread->tasks) {
		device_unref(task->sampled->device);
		task_finish(task);
	}
	array_finish(&thread->tasks);
	ring_finish(&thread->ring);
	close_fd(&thread->timer_fd);
	pthread_mutex_destroy(&thread->lock);
	free(thread);
}

static int64_t refreshed_at_ns(const struct sampled_source *sampled)
{
	return atomic_load(&sampled->last_read_ns) + sampled->source->min_period_ns;
}

struct sampler_thread *sampler_thread_create(const struct array *sources, int64_t period_ns,
					     int64_t buffer_ns)
{
	int timer_fd = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC);
	if (timer_fd < 0)
		return NULL;

	struct sampler_thread *thread = xcalloc(1, sizeof(*thread));
	thread->timer_fd = timer_fd;
	thread->period_ns = period_ns;
	thread->buffer_ns = buffer_ns;
	pthread_mutex_init(&thread->lock, NULL);
	int64_t first_ns = clock_now_ns();
	array_for_each(struct sampled_source *, sampled, sources) {
		if ((*sampled)->read_period_ns == period_ns)
			first_ns = MAX(first_ns, refreshed_at_ns(*sampled));
	}
	array_for_each(struct sampled_source *, sampled, sources) {
		struct sampler_task *task = array_add(&thread->tasks, sizeof(*task));
		device_ref((*sampled)->device);
		task_init(task, *sampled);
		task->due_in_ns = period_ns;
		if ((*sampled)->read_period_ns > period_ns)
			task->due_in_ns += MAX(refreshed_at_ns(*sampled) - first_ns, 0);
	}
	ring_init(&thread->ring, ring_capacity(thread, buffer_ns));
	thread->next_tick_ns = first_ns;
	set_timer(thread, first_ns, thread->period_ns);

	int error = pthread_create(&thread->handle, NULL, run, thread);
	if (error) {
		free_thread(thread);
		errno = error;
		return NULL;
	}
	pthread_setname_np(thread->handle, "gputap-sampler");
	return thread;
}

static bool is_retired(const struct sampler_thread *thread)
{
	return atomic_load(&thread->order) != ORDER_RUN;
}

bool sampler_thread_matches(const struct sampler_thread *thread, const struct array *sources,
			    int64_t period_ns, int64_t buffer_ns)
{
	if (is_retired(thread) || thread->period_ns != period_ns || thread->buffer_ns < buffer_ns ||
	    array_count(&thread->tasks, struct sampler_task) != array_count(sources, void *))
		return false;
	struct sampled_source *const *sampled = sources->data;
	array_for_each(const struct sampler_task, task, &thread->tasks) {
		if (task->sampled != *sampled++ || !task_is_as_planned(task))
			return false;
	}
	return true;
}

static void call(struct sampler_thread *thread, enum order order)
{
	thread->called_ns = clock_now_ns();
	pthread_mutex_lock(&thread->lock);
	atomic_store(&thread->order, order);
	atomic_fetch_add(&thread->calls, 1);
	atomic_store(&thread->is_called, true);
	set_timer(thread, thread->called_ns, 0);
	pthread_mutex_unlock(&thread->lock);
}

void sampler_thread_read_now(struct sampler_thread *thread)
{
	call(thread, ORDER_RUN);
}

void sampler_thread_retire(struct sampler_thread *thread, bool reads_once_more)
{
	bool owes_reading = atomic_load(&thread->calls) != atomic_load(&thread->calls_answered);
	if (!is_retired(thread))
		call(thread, reads_once_more || owes_reading ? ORDER_READ_AND_END : ORDER_END);
}

bool sampler_thread_has_ended(const struct sampler_thread *thread)
{
	return atomic_load(&thread->has_ended);
}

bool sampler_thread_is_awaited(const struct sampler_thread *thread)
{
	return thread->calls_drained != atomic_load(&thread->calls) &&
	       clock_now_ns() - thread->called_ns < LONGEST_WAIT_NS;
}

void sampler_thread_destroy(struct sampler_thread *thread)
{
	pthread_join(thread->handle, NULL);
	free_thread(thread);
}

void sampler_thread_abandon(struct sampler_thread *thread)
{
	thread_abandon(thread->handle, thread);
}

void sampler_thread_drain(struct sampler_thread *thread, record_handler handler, void *data)
{
	thread->calls_drained = atomic_load(&thread->calls_answered);
	/* A bound, so that a thread that writes faster than we read cannot keep us here. */
	size_t limit = thread->ring.capacity / sizeof(struct sampler_record);
	for (const struct sampler_record *record;
	     limit-- > 0 && (record = ring_peek(&thread->ring));) {
		handler(data, record);
		ring_release(&thread->ring);
	}
}
