/* What each request of protos/control.proto does. */
#ifndef DAEMON_CONTROL_REQUESTS_H
#define DAEMON_CONTROL_REQUESTS_H

#include "daemon/control/client.h"

extern const struct client_handler requests_handler;

/* Answers the client if it waits for the end of this background recording. */
void requests_note_finished(struct control_client *client, uint32_t id);

#endif
