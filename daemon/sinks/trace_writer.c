#include "daemon/sinks/trace_writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/quantity.h"

#define MAX_PIECES_PER_WRITE 1024

struct trace_writer {
	struct job job;
	struct trace_dir *dir;
	struct sink *sink; /* NULL once it is destroyed */
	struct spool spool;
	struct loan queued;
	bool is_submitted;
	bool has_told_path;
	bool has_failed;

	/* The worker's, while the job is submitted. */
	struct loan taken;
	bool is_last;
	struct trace_file file;
	int fd;
	int error;
};

/* In as few calls as may be, so that being killed is unlikely to tear a packet. */
static int write_pieces(int fd, struct iovec *piece, size_t count)
{
	while (count > 0) {
		ssize_t written = writev(fd, piece, (int)MIN(count, MAX_PIECES_PER_WRITE));
		if (written < 0)
			return -errno;
		size_t left = (size_t)written;
		for (; count > 0 && left >= piece->iov_len; piece++, count--)
			left -= piece->iov_len;
		if (count > 0)
			*piece = (struct iovec){ (char *)piece->iov_base + left,
						 piece->iov_len - left };
	}
	return 0;
}

/* A write that fails half-way is taken back, so that the file ends with a whole packet. */
static int write_taken(struct trace_writer *writer)
{
	struct trace_file *file = &writer->file;
	if (writer->fd < 0 && (writer->fd = trace_dir_create_file(writer->dir, file)) < 0)
		return writer->fd;
	if (writer->taken.bytes == 0)
		return 0;

	off_t end = file->bytes;
	if (!trace_dir_reserve(writer->dir, file, writer->taken.bytes))
		return -EDQUOT;
	const struct array *pieces = &writer->taken.pieces;
	int error = write_pieces(writer->fd, pieces->data, array_count(pieces, struct iovec));
	if (error) {
		file->bytes = end;
		return ftruncate(writer->fd, end) < 0 ? -errno : error;
	}
	return file->is_incident && fdatasync(writer->fd) < 0 ? -errno : 0;
}

static void run(struct job *job)
{
	struct trace_writer *writer = (struct trace_writer *)job;
	if (!writer->error)
		writer->error = write_taken(writer);
	if (writer->fd >= 0 && (writer->error || writer->is_last)) {
		close_fd(&writer->fd);
		trace_dir_release(writer->dir, &writer->file);
	}
}

static void tell_path(struct trace_writer *writer, struct sink *sink)
{
	format_into(sink->path, sizeof(sink->path), "%s/%s", writer->dir->path, writer->file.name);
	if (writer->file.is_incident)
		log_info("saving an incident to %s", sink->path);
	writer->has_told_path = true;
}

static void tell_error(const struct trace_writer *writer, struct sink *sink)
{
	const struct trace_dir *dir = writer->dir;
	if (writer->error == -EDQUOT)
		format_into(sink->error, sizeof(sink->error),
			    "%s has reached its quota of %s; `gputap pull --remove` makes room",
			    dir->path, pretty_size((double)dir->quota_bytes).text);
	else
		format_into(sink->error, sizeof(sink->error), "cannot write %s/%s: %s", dir->path,
			    writer->file.name, strerror(-writer->error));
	if (writer->file.is_incident)
		log_error("an incident is not saved in full: %s", sink->error);
	else
		sink->has_failed = true;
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

	if (writer->sink && writer->error && !writer->has_failed)
		tell_error(writer, writer->sink);
	else if (writer->sink && !writer->error && !writer->has_told_path)
		tell_path(writer, writer->sink);
	writer->has_failed = writer->error != 0;
	if (writer->queued.bytes || !writer->sink)
		trace_writer_flush(writer);
}

struct trace_writer *trace_writer_create(struct trace_dir *dir, bool is_incident, struct sink *sink)
{
	struct trace_writer *writer = xcalloc(1, sizeof(*writer));
	*writer = (struct trace_writer){
		.job = { run, finish },
		.dir = dir,
		.sink = sink,
		.file.is_incident = is_incident,
		.fd = -1,
	};
	return writer;
}

void trace_writer_destroy(struct trace_writer *writer)
{
	if (!writer)
		return;
	writer->sink = NULL;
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
	writer->is_last = !writer->sink;
	writer->is_submitted = true;
	worker_submit(writer->dir->worker, &writer->job);
}

size_t trace_writer_backlog(const struct trace_writer *writer)
{
	return writer ? writer->queued.bytes + writer->taken.bytes : 0;
}

bool trace_writer_has_failed(const struct trace_writer *writer)
{
	return writer->has_failed;
}
