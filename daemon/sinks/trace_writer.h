/* Makes one file in the trace folder, through its worker, so that a stalled disk stalls no more. */
#ifndef DAEMON_SINKS_TRACE_WRITER_H
#define DAEMON_SINKS_TRACE_WRITER_H

#include "daemon/sinks/sink.h"
#include "daemon/sinks/spool.h"
#include "daemon/sinks/trace_dir.h"

struct trace_writer;

/*
 * The first flush creates the file. As they become known, its path and any error go into `sink`,
 * which fails with it unless the file is only an incident. An incident is synced at each flush, as
 * the machine may be about to hang.
 */
struct trace_writer *trace_writer_create(struct trace_dir *dir, bool is_incident,
					 struct sink *sink);

/* What was flushed is still written. Accepts NULL. */
void trace_writer_destroy(struct trace_writer *writer);

/* What is added between two flushes is written whole or not at all. */
void trace_writer_add(struct trace_writer *writer, const void *data, size_t size);
void trace_writer_borrow(struct trace_writer *writer, const struct spool *spool, uint64_t from,
			 uint64_t to);
void trace_writer_flush(struct trace_writer *writer);

/* The bytes not yet written; 0 for NULL. */
size_t trace_writer_backlog(const struct trace_writer *writer);
bool trace_writer_has_failed(const struct trace_writer *writer);

#endif
