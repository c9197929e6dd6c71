/* The part of a request that the trace folder's worker does while the client waits. */
#ifndef DAEMON_CONTROL_DISK_REQUEST_H
#define DAEMON_CONTROL_DISK_REQUEST_H

#include "daemon/control/client.h"

struct disk_request;

struct disk_task {
	/* Optional, on the worker. Returns 0 or a negative errno. */
	int (*work)(struct disk_request *request);
	/* From the loop, after `work` and all that the worker was given before. */
	void (*answer)(struct disk_request *request, struct control_client *client);
	/* Optional. Answers when the disk is slow. Without it, a disk that hangs is an error. */
	void (*answer_without_disk)(struct control_client *client);
};

struct disk_request {
	struct job job;
	const struct disk_task *task;
	struct control_client *client; /* NULL once it no longer waits */
	struct loop_watch *timer;

	struct trace_dir *dir;
	void *message; /* a copy, since the client may go while the worker reads it */
	int fd;        /* the client's file_fd, which it gets back with the answer */
	int error;
	struct array result;
	Gputap__FileStamp stamp;
};

/* The message may be NULL. */
void disk_request_start(struct control_client *client, const struct disk_task *task,
			const ProtobufCMessage *message);

/* False after telling the client that the disk hangs. */
bool disk_request_may_start(struct control_client *client);

/* The client no longer waits. Accepts NULL. */
void disk_request_abandon(struct disk_request *request);

#endif
