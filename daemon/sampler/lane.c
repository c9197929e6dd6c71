#include "daemon/sampler/lane.h"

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

struct lane {
	pthread_t thread;
	int timer_fd;
	int64_t period_ns;
	int64_t retired_ns;
	struct ring ring;
	struct array tasks; /* struct task */
	_Atomic enum order order;
	atomic_bool has_ended;
};

static void set_timer(const struct lane *lane, int64_t first_ns, int64_t period_ns)
{
	struct itimerspec times = {
		.it_value = timespec_from_ns(first_ns),
		.it_interval = timespec_from_ns(period_ns),
	};
	timerfd_settime(lane->timer_fd, TFD_TIMER_ABSTIME, &times, NULL);
}

static void tick(struct lane *lane, uint64_t ticks, int64_t min_gap_ns)
{
	int64_t now_ns = clock_now_ns();
	array_for_each(struct task, task, &lane->tasks) {
		enum order order = atomic_load(&lane->order);
		if (order == ORDER_END)
			break;
		task->due_in_ns -= (int64_t)ticks * lane->period_ns;
		if (task->due_in_ns > 0 && order == ORDER_RUN)
			continue;
		int64_t period_ns = task->request.period_ns;
		int64_t missed = task->due_in_ns > -period_ns ? 0 : -task->due_in_ns / period_ns;
		task->due_in_ns += (missed + 1) * period_ns;
		task->missed_ticks += (uint32_t)MIN(missed, INT32_MAX);
		now_ns = task_run(task, &lane->ring, now_ns, min_gap_ns);
	}
}

/* A work signal needs two readings to open the gate, and a long period must not be lost to that. */
static bool start_over_soon(struct lane *lane)
{
	int64_t delay_ns = lane->period_ns;
	array_for_each(const struct task, task, &lane->tasks) {
		if (task->is_paused)
			delay_ns = MIN(delay_ns, task->feed->source->gpu->power.pause_after_ns);
	}
	if (delay_ns == lane->period_ns)
		return false;
	set_timer(lane, clock_now_ns() + delay_ns, lane->period_ns);
	/* That may have undone the wake-up of lane_retire. */
	if (atomic_load(&lane->order) != ORDER_RUN)
		set_timer(lane, clock_now_ns(), 0);
	return true;
}

static void *run(void *data)
{
	struct lane *lane = data;
	bool is_first = true, starts_over = false;
	for (enum order order = ORDER_RUN; order == ORDER_RUN; is_first = false) {
		uint64_t ticks;
		if (read(lane->timer_fd, &ticks, sizeof(ticks)) < 0)
			continue;
		order = atomic_load(&lane->order);
		int64_t min_gap_ns = shortest_interval_ns(lane->period_ns, order != ORDER_RUN);
		tick(lane, ticks, is_first || starts_over ? 0 : min_gap_ns);
		starts_over = is_first && start_over_soon(lane);
	}
	array_for_each(struct task, task, &lane->tasks)
		task_leave(task);
	atomic_store(&lane->has_ended, true);
	return NULL;
}

static size_t ring_capacity(const struct lane *lane, int64_t buffer_ns)
{
	size_t capacity = 0, largest = 0;
	array_for_each(const struct task, task, &lane->tasks) {
		size_t ticks = (size_t)(buffer_ns / task->request.period_ns) + 4;
		size_t values = task->sample.value_count;
		size_t rows = task->sample.rows ? task->feed->planned_rows : 0;
		/* Changes come in bursts, however long the period is. */
		capacity += task->feed->source->reports_changes
				    ? 4096 * record_size(values, 1)
				    : ticks * (record_size(values, rows) + sizeof(uint64_t));
		largest = MAX(largest, record_size(values, rows ? SAMPLE_MAX_PROCESSES : 0));
	}
	return MAX(capacity, 2 * largest);
}

static void free_lane(struct lane *lane)
{
	array_for_each(struct task, task, &lane->tasks) {
		device_unref(task->feed->device);
		task_finish(task);
	}
	array_finish(&lane->tasks);
	ring_finish(&lane->ring);
	close_fd(&lane->timer_fd);
	free(lane);
}

static int64_t refreshed_at_ns(const struct feed *feed)
{
	return atomic_load(&feed->last_read_ns) + feed->source->min_period_ns;
}

struct lane *lane_create(const struct array *feeds, int64_t period_ns, int64_t buffer_ns)
{
	int timer_fd = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC);
	if (timer_fd < 0)
		return NULL;

	struct lane *lane = xcalloc(1, sizeof(*lane));
	lane->timer_fd = timer_fd;
	lane->period_ns = period_ns;
	int64_t first_ns = clock_now_ns();
	array_for_each(struct feed *, feed, feeds) {
		if ((*feed)->period_ns == period_ns)
			first_ns = MAX(first_ns, refreshed_at_ns(*feed));
	}
	array_for_each(struct feed *, feed, feeds) {
		struct task *task = array_add(&lane->tasks, sizeof(*task));
		device_ref((*feed)->device);
		task_init(task, *feed);
		task->due_in_ns = period_ns;
		if ((*feed)->period_ns > period_ns)
			task->due_in_ns += MAX(refreshed_at_ns(*feed) - first_ns, 0);
	}
	ring_init(&lane->ring, ring_capacity(lane, buffer_ns));
	set_timer(lane, first_ns, lane->period_ns);

	int error = pthread_create(&lane->thread, NULL, run, lane);
	if (error) {
		free_lane(lane);
		errno = error;
		return NULL;
	}
	pthread_setname_np(lane->thread, "gputap-sampler");
	return lane;
}

void lane_retire(struct lane *lane, bool reads_once_more)
{
	if (lane->retired_ns)
		return;
	lane->retired_ns = clock_now_ns();
	atomic_store(&lane->order, reads_once_more ? ORDER_READ_AND_END : ORDER_END);
	set_timer(lane, lane->retired_ns, 0);
}

bool lane_has_ended(const struct lane *lane)
{
	return atomic_load(&lane->has_ended);
}

bool lane_is_ending(const struct lane *lane)
{
	return lane->retired_ns && clock_now_ns() - lane->retired_ns < LONGEST_WAIT_FOR_END_NS;
}

void lane_destroy(struct lane *lane)
{
	pthread_join(lane->thread, NULL);
	free_lane(lane);
}

void lane_drain(struct lane *lane, record_handler handler, void *data)
{
	/* A bound, so that a thread that writes faster than we read cannot keep us here. */
	size_t limit = lane->ring.capacity / sizeof(struct record);
	for (const struct record *record; limit-- > 0 && (record = ring_peek(&lane->ring));) {
		handler(data, record);
		ring_release(&lane->ring);
	}
}
