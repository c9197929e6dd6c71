/* The names on which gputapd listens. */
#ifndef DAEMON_SOCKETS_H
#define DAEMON_SOCKETS_H

#include "daemon/config.h"
#include "daemon/control/service.h"

/* Returns the control socket, or a negative errno that it has logged. */
int sockets_open_control(const struct config *config, bool *is_from_init);

/* If another process has the frames socket, the daemon takes it once it is free. */
void sockets_accept_frames(const struct config *config, struct service *service);

/* Does nothing for an abstract name, or NULL. */
void sockets_remove_file(const char *name);

#endif
