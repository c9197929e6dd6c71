/* The flight recorder: keeps the latest packets in memory, and saves them as an incident. */
#ifndef DAEMON_SINKS_HISTORY_SINK_H
#define DAEMON_SINKS_HISTORY_SINK_H

#include "daemon/sinks/sink.h"
#include "daemon/sinks/trace_dir.h"
#include "protos/control.pb-c.h"

/* Each text is empty until it is known. */
struct incident_outcome {
	char path[512];
	char error[512];
};

struct sink *history_sink_create(struct trace_dir *dir, const Gputap__Watch *watch,
				 bool has_frame_rule);

/* Of the latest incident that no app's frame set off. The sink's own texts are of anyone's. */
const struct incident_outcome *history_sink_daemon_incident(const struct sink *sink);

#endif
