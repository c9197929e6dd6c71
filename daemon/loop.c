#include "daemon/loop.h"

#include <limits.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/util.h"

struct loop {
	int epoll_fd;
	struct array timers; /* struct loop_watch * */
	bool timer_was_last;
};

struct loop_watch {
	struct loop *loop;
	int fd;
	int64_t deadline_ns;
	watch_handler handler;
	void *data;
};

struct loop *loop_create(void)
{
	int fd = epoll_create1(EPOLL_CLOEXEC);
	if (fd < 0)
		return NULL;
	struct loop *loop = xcalloc(1, sizeof(*loop));
	loop->epoll_fd = fd;
	return loop;
}

void loop_destroy(struct loop *loop)
{
	if (!loop)
		return;
	close_fd(&loop->epoll_fd);
	array_finish(&loop->timers);
	free(loop);
}

static struct loop_watch *earliest_timer(const struct loop *loop)
{
	struct loop_watch *earliest = NULL;
	array_for_each(struct loop_watch *, timer, &loop->timers) {
		int64_t deadline_ns = (*timer)->deadline_ns;
		if (deadline_ns && (!earliest || deadline_ns < earliest->deadline_ns))
			earliest = *timer;
	}
	return earliest;
}

void loop_dispatch(struct loop *loop)
{
	struct loop_watch *timer = earliest_timer(loop);
	int timeout_ms = -1;
	if (timer) {
		/* MAX would read the clock twice, and a negative timeout never ends. */
		int64_t wait_ns = timer->deadline_ns - clock_now_ns();
		timeout_ms = (int)MIN((MAX(wait_ns, 0) + NS_PER_MS - 1) / NS_PER_MS, INT_MAX);
	}

	/* Overdue timers and busy descriptors take turns, so that neither starves the other. */
	struct epoll_event event;
	bool timer_goes_first = timeout_ms == 0 && !loop->timer_was_last;
	int ready = timer_goes_first ? 0 : epoll_wait(loop->epoll_fd, &event, 1, timeout_ms);
	loop->timer_was_last = ready == 0;
	if (ready > 0) {
		struct loop_watch *watch = event.data.ptr;
		watch->handler(watch->data, event.events);
	} else if (ready == 0 && timer && timer->deadline_ns <= clock_now_ns()) {
		timer->deadline_ns = 0;
		timer->handler(timer->data, 0);
	}
}

static struct loop_watch *watch_create(struct loop *loop, int fd, watch_handler handler, void *data)
{
	struct loop_watch *watch = xcalloc(1, sizeof(*watch));
	*watch = (struct loop_watch){ .loop = loop, .fd = fd, .handler = handler, .data = data };
	return watch;
}

struct loop_watch *loop_watch(struct loop *loop, int fd, uint32_t epoll_events,
			      watch_handler handler, void *data)
{
	if (fd < 0)
		return NULL;
	struct loop_watch *watch = watch_create(loop, fd, handler, data);
	struct epoll_event event = { .events = epoll_events, .data.ptr = watch };
	if (epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, fd, &event) < 0) {
		watch_destroy(watch);
		return NULL;
	}
	return watch;
}

void watch_set_events(struct loop_watch *watch, uint32_t epoll_events)
{
	struct epoll_event event = { .events = epoll_events, .data.ptr = watch };
	epoll_ctl(watch->loop->epoll_fd, EPOLL_CTL_MOD, watch->fd, &event);
}

int watch_fd(const struct loop_watch *watch)
{
	return watch->fd;
}

void watch_destroy(struct loop_watch *watch)
{
	if (!watch)
		return;
	/* Closing is not enough while a child that has yet to exec shares the descriptor. */
	if (watch->fd >= 0)
		epoll_ctl(watch->loop->epoll_fd, EPOLL_CTL_DEL, watch->fd, NULL);
	else
		array_remove_pointer(&watch->loop->timers, watch);
	close_fd(&watch->fd);
	free(watch);
}

struct loop_watch *loop_timer(struct loop *loop, watch_handler handler, void *data)
{
	struct loop_watch *timer = watch_create(loop, -1, handler, data);
	array_add_pointer(&loop->timers, timer);
	return timer;
}

void timer_set(struct loop_watch *timer, int64_t deadline_ns)
{
	timer->deadline_ns = deadline_ns;
}

void timer_set_no_later(struct loop_watch *timer, int64_t deadline_ns)
{
	if (!timer->deadline_ns || deadline_ns < timer->deadline_ns)
		timer->deadline_ns = deadline_ns;
}
