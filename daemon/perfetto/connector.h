/* Connects to traced's producer socket as soon as there is one. */
#ifndef DAEMON_PERFETTO_CONNECTOR_H
#define DAEMON_PERFETTO_CONNECTOR_H

#include "daemon/loop.h"

struct traced_connector;

/* Called from the loop, once for each search. It takes the socket, which does not block. */
typedef void (*connector_handler)(void *data, int fd, const char *socket_name);

struct traced_connector *connector_create(struct loop *loop, connector_handler handler, void *data);
void connector_destroy(struct traced_connector *connector);

/* Looks after the delay, or sooner if a socket appears, and then until it has connected. */
void connector_search(struct traced_connector *connector, int64_t delay_ns);

#endif
