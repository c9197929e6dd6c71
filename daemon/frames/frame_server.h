/*
 * Takes frames from apps, through shared memory that they hand over on a socket. Everything here
 * runs on the control thread, and nothing that an app does can block it.
 */
#ifndef DAEMON_FRAMES_FRAME_SERVER_H
#define DAEMON_FRAMES_FRAME_SERVER_H

#include <stdbool.h>
#include <stddef.h>

#include "base/frame.h"
#include "daemon/loop.h"
#include "probes/app/transport/protocol.h"

struct frame_server;

struct frames_listener {
	/*
	 * The frame and its strings are valid during the call. Frames come when their GPU time is
	 * known, so not quite in the order of their times.
	 */
	void (*frame)(void *data, const struct frame *frame);
	/* This many frames did not fit an app's ring or its user's rate, or made no sense. */
	void (*dropped)(void *data, uint64_t count);
	/* A stream is still inside the frame that it began at since_ns. Called at each drain. */
	void (*unfinished)(void *data, int32_t pid, int64_t since_ns);
	/* The process has gone, and all its frames have been delivered. */
	void (*process_left)(void *data, int32_t pid);
};

/* Returns NULL and sets errno if it cannot listen. */
struct frame_server *frame_server_create(struct loop *loop, const char *socket_name,
					 const struct frames_listener *listener, void *data);
void frame_server_destroy(struct frame_server *server);

/* Tells apps, present and future, whether to measure. Off at first. */
void frame_server_set_recording(struct frame_server *server, bool is_recording);

/* Delivers what apps have written. Called at least four times a second while recording. */
void frame_server_drain(struct frame_server *server);

size_t frame_server_client_count(const struct frame_server *server);

#endif
