/* One connection to the control socket. Nothing that its peer does or fails to do can block us. */
#ifndef DAEMON_CONTROL_CLIENT_H
#define DAEMON_CONTROL_CLIENT_H

#include "daemon/control/service.h"
#include "protos/optional.h"

struct control_client;

struct client_handler {
	/* client->request has come. */
	void (*begin)(struct control_client *client);
	/* A further request has come, which is valid during the call. */
	void (*interrupt)(struct control_client *client, const Gputap__Request *request);
	/* The client has a file_fd, and its peer has taken all that was sent. */
	void (*send_more)(struct control_client *client);
	/* The client is about to be freed. */
	void (*end)(struct control_client *client);
};

struct control_client {
	struct array *list; /* that it is in */
	struct service *service;
	const struct client_handler *handler;
	struct loop_watch *watch;
	struct array received;
	struct array unsent;
	size_t sent_bytes; /* of `unsent` */
	bool wants_to_write;
	bool may_only_mark;
	bool is_done; /* the last reply is queued */

	Gputap__Request *request;

	/* The rest is the handler's. */
	struct inventory_hold hold;
	struct loop_watch *delay;
	struct client_sink *sink; /* while a foreground recording streams here */
	struct live_stream *live; /* while readings do */

	uint32_t awaited_id; /* the recording whose end is the reply */
	struct disk_request *disk_request;
	Gputap__Reply *reply; /* waits until the disk has said that its paths exist */
	struct sink *file;    /* for a background recording that has yet to start */
	int file_fd;          /* a trace that is being fetched, or negative */
};

/*
 * Takes the descriptor, and adds a pointer to `list` for as long as the client lasts. May be NULL.
 */
struct control_client *client_create(struct array *list, struct service *service,
				     const struct client_handler *handler, int fd);
void client_destroy(struct control_client *client);

/* These only queue, so the client outlives the call. */
void client_send(struct control_client *client, const Gputap__Reply *reply);
void client_send_data(struct control_client *client, const void *data, size_t size);
void client_finish(struct control_client *client, Gputap__Reply *reply);
void client_fail(struct control_client *client, bool is_mistake, const char *format, ...)
	PRINTF_LIKE(3);

size_t client_backlog(const struct control_client *client);

#endif
