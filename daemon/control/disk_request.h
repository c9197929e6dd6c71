/* The part of a request that the trace folder's worker does while the client waits. */
#ifndef DAEMON_CONTROL_DISK_REQUEST_H
#define DAEMON_CONTROL_DISK_REQUEST_H

#include "daemon/control/client.h"

struct disk_request {
	struct job job;
	struct client *client; /* NULL once it no longer waits */
	struct loop_watch *timer;

	/* Optional, on the worker. Returns 0 or a negative errno. */
	int (*work)(struct disk_request *disk_request, const struct trace_dir *dir);
	void (*answer)(struct disk_request *disk_request, struct client *client);

	struct trace_dir *dir;
	char *name; /* of the trace that the request names, if any */
	int fd;     /* the client's file_fd, which it gets back with the answer */
	int error;
	struct array result;
};

/*
 * `answer` is called from the loop, after `work` and all that the worker was given before. If the
 * disk hangs, the client is told so instead. Copies the name, which may be NULL.
 */
void disk_request_start(struct client *client, const char *name,
			int (*work)(struct disk_request *disk_request, const struct trace_dir *dir),
			void (*answer)(struct disk_request *disk_request, struct client *client));

/* False after telling the client that the disk hangs. */
bool disk_request_may_start(struct client *client);

/* The client no longer waits. Accepts NULL. */
void disk_request_abandon(struct disk_request *disk_request);

#endif
