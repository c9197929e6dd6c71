/* The recording that a key of `top` starts. It is a `gputap record`, so it lacks nothing of one. */
#ifndef CLI_TOP_RECORDER_H
#define CLI_TOP_RECORDER_H

#include <stdint.h>
#include <sys/types.h>

#include "cli/verb.h"

/* All zeros is not recording. */
struct top_recorder {
	pid_t pid;
	int64_t start_ns;
	bool is_stopping;
};

/* `socket_name` is that of an engine in this process, or NULL. Messages go to stderr. */
void top_recorder_toggle(struct top_recorder *recorder, const struct call *call,
			 const char *socket_name);

/* Notices that the recording has ended. */
void top_recorder_update(struct top_recorder *recorder);

/* Stops it, and waits until its trace is whole or another signal comes. */
void top_recorder_finish(struct top_recorder *recorder);

#endif
