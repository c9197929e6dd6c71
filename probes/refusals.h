/*
 * The calls that failed on the system that a tree was captured from. A tar cannot hold a security
 * policy or a driver's error, so the tree lists them in a file, in lines such as
 * "open 13 /sys/class/kgsl/kgsl-3d0/gpubusy": the call, the errno and the path.
 */
#ifndef PROBES_REFUSALS_H
#define PROBES_REFUSALS_H

#include "base/array.h"

#define REFUSALS_FILE "refusals.txt"

/* Replaces `refusals` with the tree's. A tree without the file has none. 0 or a negative errno. */
int refusals_load(struct array *refusals, int tree_fd);

/* The negative errno that the call gave for the path, or 0. */
int refusals_find(const struct array *refusals, const char *call, const char *path);

/* A line of the file, without its newline, for the caller to free. `error` is negative. */
char *refusal_format(const char *call, const char *path, int error);

#endif
