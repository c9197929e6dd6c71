#include "daemon/frames/name_waiter.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/socket.h"
#include "base/util.h"
#include "daemon/background_close.h"

/* A holder that is exiting hangs up just before the name is free, and one that is full at once. */
#define FIRST_PAUSE_NS (10 * NS_PER_MS)
#define LONGEST_PAUSE_NS (5 * NS_PER_S)

struct name_waiter {
	struct loop *loop;
	char *name;
	void (*taken)(void *data, int fd);
	void *data;
	struct loop_watch *holder; /* a connection, which hangs up when the holder goes */
	struct loop_watch *timer;
	int64_t pause_ns;
};

static void try_later(void *data, uint32_t events)
{
	(void)events;
	struct name_waiter *waiter = data;
	close_watch_in_background(waiter->holder);
	waiter->holder = NULL;
	timer_set(waiter->timer, clock_now_ns() + waiter->pause_ns);
	waiter->pause_ns = MIN(2 * waiter->pause_ns, LONGEST_PAUSE_NS);
}

static void try_now(void *data, uint32_t events)
{
	(void)events;
	struct name_waiter *waiter = data;
	int fd = socket_listen(waiter->name, SOCK_SEQPACKET);
	if (fd >= 0) {
		free(waiter->name);
		waiter->name = NULL;
		waiter->taken(waiter->data, fd);
		return;
	}
	fd = socket_connect(waiter->name, SOCK_SEQPACKET | SOCK_NONBLOCK);
	waiter->holder = loop_watch(waiter->loop, fd, EPOLLRDHUP, try_later, waiter);
	if (!waiter->holder)
		try_later(waiter, 0);
}

struct name_waiter *name_waiter_create(struct loop *loop, const char *name,
				       void (*taken)(void *data, int fd), void *data)
{
	struct name_waiter *waiter = xcalloc(1, sizeof(*waiter));
	*waiter = (struct name_waiter){ .loop = loop,
					.name = xstrdup(name),
					.taken = taken,
					.data = data,
					.timer = loop_timer(loop, try_now, waiter),
					.pause_ns = FIRST_PAUSE_NS };
	try_now(waiter, 0);
	return waiter;
}

const char *name_waiter_name(const struct name_waiter *waiter)
{
	return waiter->name;
}

void name_waiter_destroy(struct name_waiter *waiter)
{
	if (!waiter)
		return;
	close_watch_in_background(waiter->holder);
	watch_destroy(waiter->timer);
	free(waiter->name);
	free(waiter);
}
