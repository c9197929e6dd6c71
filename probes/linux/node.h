/* A GPU's device node. Failures are negative errno values. */
#ifndef PROBES_LINUX_NODE_H
#define PROBES_LINUX_NODE_H

#include "probes/gpu.h"
#include "probes/source.h"

/* Returns what the call returns. One that is interrupted, or gives EAGAIN, is made again. */
int node_ioctl(int fd, unsigned long request, void *argument);

/* Opens the node while a probe attaches. A failure becomes an obstacle to the named source. */
int node_open_or_explain(struct gpu *gpu, const char *source_name);

/* source_ops for a source whose data begins with `int fd`. The second closes any kind of file. */
int source_open_node(struct source *source, const struct source_request *request);
void source_close_fd(struct source *source);

#endif
