/* One request to an engine, and its replies. cli/target.h makes the connection. */
#ifndef CLI_CONNECTION_H
#define CLI_CONNECTION_H

#include "base/array.h"
#include "base/problem.h"
#include "protos/control.pb-c.h"

/* Tells `gputap mark` where the recording of its command is made. */
#define MARK_SOCKET_VARIABLE "GPUTAP_MARK_SOCKET"

struct connection {
	int fd;
	struct local *local;     /* the engine, if it runs in this process */
	const char *socket_name; /* where other processes here reach the engine, or NULL */
	struct array received;
	Gputap__Reply *reply; /* the latest, or NULL */
	int64_t silent_ns;    /* for how long we have waited in vain */
};

#define CONNECTION_INIT ((struct connection){ .fd = -1 })

/* A request of one kind, such as REQUEST(STATUS, status, true). */
#define REQUEST(KIND, field, value) \
	((Gputap__Request){ PROTOBUF_C_MESSAGE_INIT(&gputap__request__descriptor), \
			    .kind_case = GPUTAP__REQUEST__KIND_##KIND, .field = (value) })

/* Never waits. A daemon that refuses us may close first, so only its reply tells how it went. */
void connection_send(struct connection *connection, const Gputap__Request *request);

/*
 * Waits for the next reply, for as long as the daemon shows that it is alive. A reply that holds an
 * error is a failure too, and is the only failure that leaves connection->reply set.
 */
bool connection_receive(struct connection *connection, struct problem *problem);

/* The same, but succeeds with no reply after a second, or once `wake_fd` is readable. */
bool connection_poll(struct connection *connection, int wake_fd, struct problem *problem);

/* Sends, and receives the first reply. */
bool connection_exchange(struct connection *connection, const Gputap__Request *request,
			 struct problem *problem);

/* Whether it failed because the daemon is there, but stopped or hung. */
bool connection_has_timed_out(const struct connection *connection);

void connection_close(struct connection *connection);

#endif
