/* Answers the requests for what is in the trace folder. */
#ifndef DAEMON_CONTROL_TRACES_H
#define DAEMON_CONTROL_TRACES_H

#include "daemon/control/client.h"

void traces_list(struct control_client *client);
void traces_remove(struct control_client *client);

/* Sends the next part of the trace. Call it again whenever the peer has taken the last. */
void traces_fetch(struct control_client *client);

#endif
