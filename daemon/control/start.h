/* Answers the requests that start a recording. */
#ifndef DAEMON_CONTROL_START_H
#define DAEMON_CONTROL_START_H

#include "daemon/control/client.h"

/* Call it when the client's hold on the inventory is ready. */
void start_recording(struct control_client *client);

#endif
