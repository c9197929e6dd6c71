/* Makes one file in the trace folder through its worker, so that a stalled disk blocks nothing. */
#ifndef DAEMON_SINKS_TRACE_WRITER_H
#define DAEMON_SINKS_TRACE_WRITER_H

#include "daemon/sinks/spool.h"
#include "daemon/sinks/trace_dir.h"

struct trace_writer;

/* Called from the loop with each path that the file gets, or with the error that has ended it. */
typedef void (*trace_writer_handler)(void *data, int64_t owner, const char *path,
				     const char *error);

/* The first flush creates the file. */
struct trace_writer *trace_writer_create(struct trace_dir *dir, int64_t owner,
					 trace_writer_handler handler, void *data);

/* What was added is still written, but the handler is not called again. Accepts NULL. */
void trace_writer_destroy(struct trace_writer *writer);

/* What is added between two flushes is written whole or not at all. */
void trace_writer_add(struct trace_writer *writer, const void *data, size_t size);
void trace_writer_borrow(struct trace_writer *writer, const struct spool *spool, uint64_t from,
			 uint64_t to);
void trace_writer_flush(struct trace_writer *writer);

/* The bytes not yet written. */
size_t trace_writer_backlog(const struct trace_writer *writer);
bool trace_writer_has_failed(const struct trace_writer *writer);

#endif
