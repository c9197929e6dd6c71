/* The control socket: lets callers in, and keeps what outlives any one of them. */
#ifndef DAEMON_CONTROL_SERVER_H
#define DAEMON_CONTROL_SERVER_H

#include "daemon/engine.h"
#include "daemon/sinks/trace_dir.h"

#define MAX_CLIENTS 256

struct server {
	struct engine *engine;
	struct trace_dir *traces;
	const char *group_name;
	struct loop_watch *listener;
	struct loop_watch *accept_pause;
	struct array clients;  /* struct client *, oldest first */
	struct array finished; /* Gputap__Recording *, the latest background ones */
	uint32_t unstopped_id; /* the latest background recording, until a `stop` names it */
};

/* Borrows all that it is given. Members of traces->group, called `group_name`, may connect. */
struct server *server_create(struct engine *engine, struct trace_dir *traces,
			     const char *group_name);

/* Stops every recording, and runs the loop until the traces are complete and clients have them. */
void server_destroy(struct server *server);

/* These take the descriptor. */
bool server_listen(struct server *server, int listening_fd);
void server_add_client(struct server *server, int fd);

/*
 * A flight recorder, or a background recording, which takes `file` if it starts. Call it when a
 * hold on the inventory is ready.
 */
struct recording *server_start_recording(struct server *server, const Gputap__Settings *settings,
					 struct sink *file, struct problem *problem);

#endif
