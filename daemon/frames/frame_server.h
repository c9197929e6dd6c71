/*
 * Takes frames from apps, through shared memory that they hand over on a socket. Everything here
 * runs on the control thread, and nothing that an app does can block it.
 */
#ifndef DAEMON_FRAMES_FRAME_SERVER_H
#define DAEMON_FRAMES_FRAME_SERVER_H

#include <stdbool.h>
#include <stddef.h>

#include "daemon/frames/listener.h"
#include "daemon/loop.h"
#include "probes/app/transport/protocol.h"

struct frame_server;

/* Returns NULL and sets errno if it cannot listen. */
struct frame_server *frame_server_create(struct loop *loop, const char *socket_name,
					 const struct frames_listener *listener, void *data);
void frame_server_destroy(struct frame_server *server);

/*
 * Also listens on this name, which another process holds now, as soon as it is free. The server
 * sleeps on a connection to the holder meanwhile. Call this once at most.
 */
void frame_server_await_name(struct frame_server *server, const char *socket_name);

/* NULL unless the server is still waiting for a name. */
const char *frame_server_awaited_name(const struct frame_server *server);

/* Tells apps, present and future, whether to measure. Off at first. */
void frame_server_set_recording(struct frame_server *server, bool is_recording);

/* Delivers what apps have written. Called at least four times a second while recording. */
void frame_server_drain(struct frame_server *server);

/* For a last drain, which must not miss a short-lived app that the loop has yet to let in. */
void frame_server_admit_waiting(struct frame_server *server);

/* Of the connections on which an app has handed over its ring. */
size_t frame_server_client_count(const struct frame_server *server);

#endif
