/* A foreground recording: its packets stream to the client, which owns the file. */
#ifndef DAEMON_CONTROL_CLIENT_SINK_H
#define DAEMON_CONTROL_CLIENT_SINK_H

#include "daemon/control/client.h"
#include "daemon/sinks/sink.h"

/* Sets client->sink until the recording has finished, which is the client's last reply. */
struct sink *client_sink_create(struct control_client *client, struct recording *recording);

/* Does nothing for NULL. */
void client_sink_end_command(struct client_sink *self, const Gputap__CommandEnd *end);
void client_sink_stop(struct client_sink *self);

/* The client is going. */
void client_sink_abandon(struct client_sink *self);

#endif
