/* Turns the records of one process, which are not to be trusted, into frames. */
#ifndef DAEMON_FRAMES_SENDER_H
#define DAEMON_FRAMES_SENDER_H

#include "daemon/frames/frame_server.h"

struct sender {
	int32_t pid;
	char name[FRAME_PROCESS_NAME_SIZE];
	bool has_layer_frames;
	int64_t library_frames_end_ns;
};

/* `name` need not be terminated. */
void sender_init(struct sender *sender, int32_t pid, const char *name, size_t name_size);

/* Whether a record makes sense, and ended no later than now_ns. */
bool frame_record_is_valid(const struct frame_record *record, int64_t now_ns);

/* The record must be valid, and in memory that the process cannot change. */
void sender_deliver(struct sender *sender, const struct frame_record *record,
		    const struct frames_listener *listener, void *data);

#endif
