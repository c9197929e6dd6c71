/* How the two targets on this computer are reached. Each is the `ask` of a struct target. */
#ifndef CLI_HOST_H
#define CLI_HOST_H

#include "cli/connection.h"
#include "cli/verb.h"

/* An engine in this process. */
bool host_ask_local(struct connection *connection, const struct call *call,
		    const Gputap__Request *request, struct problem *problem);

/* gputapd. If the usual one is absent or refuses us, what needs no daemon is done locally. */
bool host_ask_daemon(struct connection *connection, const struct call *call,
		     const Gputap__Request *request, struct problem *problem);

#endif
