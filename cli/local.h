/* The daemon's own code on a thread of this process, serving one connection. */
#ifndef CLI_LOCAL_H
#define CLI_LOCAL_H

#include "base/problem.h"

/* Tells `gputap mark` where the recording of its command is made. */
#define MARK_SOCKET_VARIABLE "GPUTAP_MARK_SOCKET"

struct local;

/* `root` may be NULL. Gives our end of the connection, or returns NULL. */
struct local *local_create(const char *root, bool takes_frames, int *fd, struct problem *problem);

/* Close the connection first. */
void local_destroy(struct local *local);

#endif
