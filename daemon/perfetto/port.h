/* One connection to traced's ProducerPort: calls go out, and replies come back. Never blocks. */
#ifndef DAEMON_PERFETTO_PORT_H
#define DAEMON_PERFETTO_PORT_H

#include "base/problem.h"
#include "daemon/loop.h"
#include "protos/producer.pb-c.h"

/* traced hangs up on a longer frame. */
#define PORT_MAX_FRAME_BYTES ((size_t)128 * 1024)

struct port;

enum method {
	METHOD_INITIALIZE,
	METHOD_GET_COMMANDS,
	METHOD_REGISTER,
	METHOD_UPDATE,
	METHOD_ADD_WRITER,
	METHOD_REMOVE_WRITER,
	METHOD_STARTED,
	METHOD_STOPPED,
	METHOD_COMMIT,
	METHOD_COUNT,
};

/* These come from the loop. Only `closed` may destroy the port, and it must. */
struct port_listener {
	void (*ready)(void *data);
	/* A failure ends the connection. */
	bool (*reply)(void *data, enum method method, ProtobufCBinaryData result,
		      struct problem *problem);
	void (*closed)(void *data, const char *reason);
};

/* Takes the socket. Returns NULL if it cannot be watched. */
struct port *port_create(struct loop *loop, int fd, const struct port_listener *listener,
			 void *data);
void port_destroy(struct port *port);

/*
 * The first wants no reply. `arguments` may be NULL. A method that this traced lacks is passed
 * over, and a failure comes later, as `closed`.
 */
void port_tell(struct port *port, enum method method, const ProtobufCMessage *arguments);
void port_ask(struct port *port, enum method method, const ProtobufCMessage *arguments);

/* The descriptor that traced sent last, for the caller to close, or -1. */
int port_take_fd(struct port *port);

#endif
