#include "daemon/sampler/thread.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "daemon/sampler/device.h"

#define LONGEST_WAIT_FOR_END_NS NS_PER_S

enum order {
	ORDER_RUN,
	ORDER_READ_AND_END,
	ORDER_END,
};

struct sampler_thread {
	pthread_t handle;
	int timer_fd;
	int64_t period_ns;
	int64_t retired_ns;
	struct ring ring;
	struct array tasks; /* struct sampler_task */
	_Atomic enum order order;
	atomic_bool has_ended;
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
		int64_t period_ns = task->request.period_ns;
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
	set_timer(thread, clock_now_ns() + delay_ns, thread->period_ns);
	/* That may have undone the wake-up of sampler_thread_retire. */
	if (atomic_load(&thread->order) != ORDER_RUN)
		set_timer(thread, clock_now_ns(), 0);
	return true;
}

static void *run(void *data)
{
	struct sampler_thread *thread = data;
	bool is_first = true, starts_over = false;
	for (enum order order = ORDER_RUN; order == ORDER_RUN; is_first = false) {
		uint64_t ticks;
		if (read(thread->timer_fd, &ticks, sizeof(ticks)) < 0)
			continue;
		order = atomic_load(&thread->order);
		int64_t min_gap_ns = shortest_interval_ns(thread->period_ns, order != ORDER_RUN);
		tick(thread, ticks, is_first || starts_over ? 0 : min_gap_ns);
		starts_over = is_first && start_over_soon(thread);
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
	int64_t first_ns = clock_now_ns();
	array_for_each(struct sampled_source *, sampled, sources) {
		if ((*sampled)->period_ns == period_ns)
			first_ns = MAX(first_ns, refreshed_at_ns(*sampled));
	}
	array_for_each(struct sampled_source *, sampled, sources) {
		struct sampler_task *task = array_add(&thread->tasks, sizeof(*task));
		device_ref((*sampled)->device);
		task_init(task, *sampled);
		task->due_in_ns = period_ns;
		if ((*sampled)->period_ns > period_ns)
			task->due_in_ns += MAX(refreshed_at_ns(*sampled) - first_ns, 0);
	}
	ring_init(&thread->ring, ring_capacity(thread, buffer_ns));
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

void sampler_thread_retire(struct sampler_thread *thread, bool reads_once_more)
{
	if (thread->retired_ns)
		return;
	thread->retired_ns = clock_now_ns();
	atomic_store(&thread->order, reads_once_more ? ORDER_READ_AND_END : ORDER_END);
	set_timer(thread, thread->retired_ns, 0);
}

bool sampler_thread_has_ended(const struct sampler_thread *thread)
{
	return atomic_load(&thread->has_ended);
}

bool sampler_thread_is_ending(const struct sampler_thread *thread)
{
	return thread->retired_ns && clock_now_ns() - thread->retired_ns < LONGEST_WAIT_FOR_END_NS;
}

void sampler_thread_destroy(struct sampler_thread *thread)
{
	pthread_join(thread->handle, NULL);
	free_thread(thread);
}

void sampler_thread_drain(struct sampler_thread *thread, record_handler handler, void *data)
{
	/* A bound, so that a thread that writes faster than we read cannot keep us here. */
	size_t limit = thread->ring.capacity / sizeof(struct sampler_record);
	for (const struct sampler_record *record;
	     limit-- > 0 && (record = ring_peek(&thread->ring));) {
		handler(data, record);
		ring_release(&thread->ring);
	}
}
