/* The control socket, which lets callers in. */
#ifndef DAEMON_CONTROL_SERVER_H
#define DAEMON_CONTROL_SERVER_H

#include "daemon/control/service.h"

#define MAX_CLIENTS 256

struct server {
	struct service service;
	const char *group_name;
	struct loop_watch *listener;
	bool listens_only_for_marks;
	struct loop_watch *accept_pause;
	struct array clients; /* struct control_client *, oldest first */
};

/* Borrows all that it is given. Members of traces->group, called `group_name`, may connect. */
struct server *server_create(struct engine *engine, struct trace_dir *traces,
			     const char *group_name);

/* Stops every recording, and runs the loop until the traces are complete and clients have them. */
void server_destroy(struct server *server);

/* These take the descriptor. The first returns 0 or a negative errno. */
int server_listen(struct server *server, int listening_fd);
void server_add_client(struct server *server, int fd, bool may_only_mark);

/* Whether it has a client that may do more than mark. */
bool server_is_in_use(const struct server *server);

#endif
