/* The sink of a recording that traced asked for. */
#ifndef DAEMON_PERFETTO_TRACED_SINK_H
#define DAEMON_PERFETTO_TRACED_SINK_H

#include "daemon/perfetto/buffer.h"
#include "daemon/recording/recording.h"

/* Borrows the buffer and the writer, until it is destroyed or abandoned. */
struct sink *traced_sink_create(struct recording *recording, struct traced_buffer *buffer,
				struct traced_writer *writer);

/* From now on it discards what it is given. */
void traced_sink_abandon(struct sink *sink);

/* These two only add to the writer's queue. The first adds the ticks that are held back. */
void traced_sink_flush(struct sink *sink);

/* Repeats the names of counters and tracks, which a ring buffer may have overwritten. */
void traced_sink_restate(struct sink *sink);

#endif
