/* Traces on their way from the daemon into our files. An int is an exit status. */
#ifndef CLI_TRANSFER_H
#define CLI_TRANSFER_H

#include "cli/destination.h"

/* The name by which the daemon knows the trace at a path that it gave. */
const char *trace_name_of(const char *path);

/* Returns once it is on the disk. */
int transfer_trace(const struct call *call, const char *name, struct destination *destination);

int transfer_remove_trace(const struct call *call, const char *name);

#endif
