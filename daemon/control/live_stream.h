/* Sends a client the readings of a live table of its own, until it leaves. */
#ifndef DAEMON_CONTROL_LIVE_STREAM_H
#define DAEMON_CONTROL_LIVE_STREAM_H

#include "daemon/control/client.h"

/* Call this when the client's hold on the inventory is ready. Returns NULL after telling it why. */
struct recording *live_stream_start(struct control_client *client);

/* The client is about to be freed. Accepts NULL. */
void live_stream_abandon(struct live_stream *stream);

#endif
