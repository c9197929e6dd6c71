/* The replies that describe recordings. They name only files that are in the trace folder. */
#ifndef DAEMON_CONTROL_STATUS_H
#define DAEMON_CONTROL_STATUS_H

#include "daemon/control/client.h"

/* The recordings that run and, for a `status` request, those that have lately ended. */
void status_send_all(struct control_client *client);

/* A recording that has ended, or else an error. */
void status_send_finished(struct control_client *client, uint32_t id);

/* The flight recorders, once the incidents that were triggered just now are on the disk. */
void status_send_triggered(struct control_client *client);

#endif
