#ifndef DAEMON_FRAMES_LISTENER_H
#define DAEMON_FRAMES_LISTENER_H

#include "base/frame.h"

/* Strings are valid during a call. */
struct frames_listener {
	/* Frames come when their GPU time is known, so not quite in the order of their times. */
	void (*frame)(void *data, const struct frame *frame);
	/* This many frames did not fit an app's ring or its user's rate, or made no sense. */
	void (*dropped)(void *data, uint64_t count);
	/* A main stream is still in the frame that it began at since_ns. Called at each drain. */
	void (*unfinished)(void *data, int32_t pid, uint32_t uid, int64_t since_ns);
	/*
	 * None of this app's frames can be taken. `name` may be empty. Called again a few times a
	 * second while that lasts, so that later recordings hear of it too.
	 */
	void (*refused)(void *data, int32_t pid, const char *name, const char *reason);
	/* The process has gone, and all its frames have been delivered. */
	void (*process_left)(void *data, int32_t pid);
};

#endif
