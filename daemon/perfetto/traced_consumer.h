/*
 * The consumer of a recording that traced asked for. Frequency and memory are counters like any
 * other here, processes' counters are left out, and traced numbers the sequence.
 */
#ifndef DAEMON_PERFETTO_TRACED_CONSUMER_H
#define DAEMON_PERFETTO_TRACED_CONSUMER_H

#include "daemon/perfetto/buffer.h"
#include "daemon/recording/consumer.h"

/* Borrows the buffer and the writer, until it is destroyed or abandoned. */
struct consumer *traced_consumer_create(struct traced_buffer *buffer, struct traced_writer *writer);

/* From now on it discards what it is given. */
void traced_consumer_abandon(struct consumer *consumer);

/* These two only add to the writer's queue. The first adds the ticks that are held back. */
void traced_consumer_write_ticks(struct consumer *consumer);

/* Repeats the names of counters and tracks, which a ring buffer may have overwritten. */
void traced_consumer_restate(struct consumer *consumer);

#endif
