/* One connection to the control socket. Nothing that its peer does or fails to do can block us. */
#ifndef DAEMON_CONTROL_CLIENT_H
#define DAEMON_CONTROL_CLIENT_H

#include "daemon/control/server.h"
#include "protos/optional.h"

struct client {
	struct server *server;
	struct loop_watch *watch;
	struct array received;
	struct array unsent;
	size_t sent_bytes; /* of `unsent` */
	bool wants_to_write;
	bool is_done; /* the last reply is queued */

	Gputap__Request *request;
	struct inventory_hold hold;
	struct loop_watch *delay;
	struct client_sink *sink; /* while a foreground recording streams here */

	uint32_t awaited_id; /* the recording whose end is the reply */
	struct disk_request *disk_request;
	struct sink *file; /* for a background recording that has yet to start */
	int file_fd;       /* a trace that is being fetched, or negative */
};

/* Takes the descriptor, and joins the server's clients. */
void client_create(struct server *server, int fd);
void client_destroy(struct client *client);

/* These only queue, so the client outlives the call. */
void client_send(struct client *client, const Gputap__Reply *reply);
void client_send_data(struct client *client, const void *data, size_t size);
void client_finish(struct client *client, Gputap__Reply *reply);
void client_finish_with(struct client *client, Gputap__Recording *recording);
void client_fail(struct client *client, bool is_mistake, const char *format, ...) PRINTF_LIKE(3);

size_t client_backlog(const struct client *client);

#endif
