/* The part of a request that the trace folder's worker does while the client waits. */
#ifndef DAEMON_CONTROL_ERRAND_H
#define DAEMON_CONTROL_ERRAND_H

#include "daemon/control/client.h"

struct errand {
	struct job job;
	struct client *client; /* NULL once it no longer waits */
	struct watch *timer;

	/* Optional, on the worker. Returns 0 or a negative errno. */
	int (*work)(struct errand *errand, const struct trace_dir *dir);
	void (*answer)(struct errand *errand, struct client *client);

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
void errand_start(struct client *client, const char *name,
		  int (*work)(struct errand *errand, const struct trace_dir *dir),
		  void (*answer)(struct errand *errand, struct client *client));

/* False after telling the client that the disk hangs. */
bool errand_may_start(struct client *client);

/* The client no longer waits. Accepts NULL. */
void errand_abandon(struct errand *errand);

#endif
