/* The control thread's event loop. Handlers must not block. */
#ifndef DAEMON_LOOP_H
#define DAEMON_LOOP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>

struct loop;
struct loop_watch;

typedef void (*watch_handler)(void *data, uint32_t epoll_events);

struct loop *loop_create(void);
void loop_destroy(struct loop *loop);

/* Waits for one event and handles it. So a handler may destroy any watch, its own too. */
void loop_dispatch(struct loop *loop);

/* The watch owns `fd`. Returns NULL, having closed it, if it is negative or cannot be watched. */
struct loop_watch *loop_watch(struct loop *loop, int fd, uint32_t epoll_events,
			      watch_handler handler, void *data);
void watch_set_events(struct loop_watch *watch, uint32_t epoll_events);
int watch_fd(const struct loop_watch *watch);
void watch_destroy(struct loop_watch *watch);

/* A timer that is not armed. It needs no descriptor, so making one cannot fail. */
struct loop_watch *loop_timer(struct loop *loop, watch_handler handler, void *data);

/* Fires once, at a time on the trace clock. 0 disarms it. */
void timer_set(struct loop_watch *timer, int64_t deadline_ns);

/* The same, unless the timer is set to fire sooner. */
void timer_set_no_later(struct loop_watch *timer, int64_t deadline_ns);

#endif
