#include "daemon/sinks/trace_writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/quantity.h"
#include "base/util.h"

struct trace_writer {
	struct job job;
	struct trace_dir *dir;
	trace_writer_handler handler; /* NULL once the writer is destroyed */
	void *data;
	struct spool spool;
	struct loan queued;
	int64_t reported_serial;
	bool is_submitted;
	bool has_failed;

	/* The worker's, while the job is submitted. */
	struct loan taken;
	bool is_last;
	struct trace_file file; /* these two are copied from `trace` at the end of each job */
	int error;

	/* The worker's at all times, since any job may restore it. */
	struct open_trace trace;
};

static void run(struct job *job)
{
	struct trace_writer *writer = (struct trace_writer *)job;
	trace_dir_append(writer->dir, &writer->trace, &writer->taken.pieces, writer->taken.bytes);
	writer->file = writer->trace.file;
	writer->error = writer->trace.error;
	if (writer->error || writer->is_last)
		trace_dir_close(writer->dir, &writer->trace);
}

static char *explain_error(const struct trace_writer *writer, const char *path)
{
	const struct trace_dir *dir = writer->dir;
	if (writer->error == -ESTALE)
		return xasprintf("another program changed %s while it was written", path);
	if (writer->error != -EDQUOT)
		return xasprintf("cannot write %s: %s", path, strerror(-writer->error));

	char share[64] = "";
	if (writer->file.owner >= 0)
		format_into(share, sizeof(share), "the share of uid %" PRId64 " in ",
			    writer->file.owner);
	return xasprintf("%s has reached %sits quota of %s; `gputap pull --remove` makes room",
			 dir->path, share, pretty_size((double)dir->quota.limit_bytes).text);
}

static void report(struct trace_writer *writer)
{
	char *path = xasprintf("%s/%s", writer->dir->path, writer->file.name);
	char *error = writer->error ? explain_error(writer, path) : NULL;
	writer->handler(writer->data, writer->file.owner, error ? NULL : path, error);
	writer->reported_serial = writer->file.serial;
	writer->has_failed = error != NULL;
	free(error);
	free(path);
}

static void finish(struct job *job)
{
	struct trace_writer *writer = (struct trace_writer *)job;
	writer->is_submitted = false;
	loan_return(&writer->taken);
	if (writer->is_last) {
		spool_finish(&writer->spool);
		free(writer);
		return;
	}

	if (writer->handler && !writer->has_failed &&
	    (writer->error || writer->file.serial != writer->reported_serial))
		report(writer);
	if (writer->queued.bytes || !writer->handler)
		trace_writer_flush(writer);
}

struct trace_writer *trace_writer_create(struct trace_dir *dir, int64_t owner,
					 trace_writer_handler handler, void *data)
{
	struct trace_writer *writer = xcalloc(1, sizeof(*writer));
	*writer = (struct trace_writer){
		.job = { run, finish },
		.dir = dir,
		.handler = handler,
		.data = data,
		.trace = { .file.owner = owner, .fd = -1 },
	};
	return writer;
}

void trace_writer_destroy(struct trace_writer *writer)
{
	if (!writer)
		return;
	writer->handler = NULL;
	trace_writer_flush(writer);
}

void trace_writer_add(struct trace_writer *writer, const void *data, size_t size)
{
	struct spool *spool = &writer->spool;
	spool_append(spool, data, size);
	trace_writer_borrow(writer, spool, spool->end - size, spool->end);
	spool_forget_before(spool, spool->end);
}

void trace_writer_borrow(struct trace_writer *writer, const struct spool *spool, uint64_t from,
			 uint64_t to)
{
	spool_lend(spool, from, to, &writer->queued);
}

/* One job at a time, so that a slow disk gets fewer and larger writes. */
void trace_writer_flush(struct trace_writer *writer)
{
	if (writer->is_submitted)
		return;
	writer->taken = writer->queued;
	writer->queued = (struct loan){ 0 };
	writer->is_last = !writer->handler;
	writer->is_submitted = true;
	worker_submit(writer->dir->worker, &writer->job);
}

size_t trace_writer_backlog(const struct trace_writer *writer)
{
	return writer->queued.bytes + writer->taken.bytes;
}

bool trace_writer_has_failed(const struct trace_writer *writer)
{
	return writer->has_failed;
}
