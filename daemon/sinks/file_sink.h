/* A background recording's file in the trace folder. */
#ifndef DAEMON_SINKS_FILE_SINK_H
#define DAEMON_SINKS_FILE_SINK_H

#include "daemon/sinks/sink.h"
#include "daemon/sinks/trace_dir.h"

/* Once the folder's worker has caught up, the sink has a path or has failed. */
struct sink *file_sink_create(struct trace_dir *dir);

#endif
