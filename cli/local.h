/* The daemon's own code on a thread of this process, for one request. */
#ifndef CLI_LOCAL_H
#define CLI_LOCAL_H

#include "base/problem.h"
#include "protos/control.pb-c.h"

struct local;

/* `root` may be NULL. Gives our end of the connection, or returns NULL. */
struct local *local_create(const char *root, Gputap__Request__KindCase kind, int *fd,
			   struct problem *problem);

/*
 * Where this user's other processes reach the engine, or NULL. That of a recording takes only
 * marks. That of a live table takes recordings too, which then share its GPUs and apps.
 */
const char *local_socket_name(const struct local *local);

/* Close the connection first. */
void local_destroy(struct local *local);

#endif
