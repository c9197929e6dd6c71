/* Listens on a socket's name as soon as the process that holds it lets go. */
#ifndef DAEMON_FRAMES_NAME_WAITER_H
#define DAEMON_FRAMES_NAME_WAITER_H

#include "daemon/loop.h"

struct name_waiter;

/* Calls `taken` once, perhaps before it returns, with a listening socket for the caller to own. */
struct name_waiter *name_waiter_create(struct loop *loop, const char *name,
				       void (*taken)(void *data, int fd), void *data);
void name_waiter_destroy(struct name_waiter *waiter);

/* NULL once the name has been taken. */
const char *name_waiter_name(const struct name_waiter *waiter);

#endif
