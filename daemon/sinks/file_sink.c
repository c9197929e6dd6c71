#include "daemon/sinks/file_sink.h"

#include <stdlib.h>

#include "base/util.h"
#include "daemon/sinks/trace_writer.h"

struct file_sink {
	struct sink sink;
	struct trace_writer *writer;
};

static void write_packets(struct sink *sink, const struct encoder *encoder, const void *data,
			  size_t size)
{
	(void)encoder;
	struct file_sink *self = (struct file_sink *)sink;
	trace_writer_add(self->writer, data, size);
	trace_writer_flush(self->writer);
}

static size_t backlog(struct sink *sink)
{
	return trace_writer_backlog(((struct file_sink *)sink)->writer);
}

static bool is_busy(struct sink *sink)
{
	return backlog(sink) > 0;
}

static void destroy(struct sink *sink)
{
	trace_writer_destroy(((struct file_sink *)sink)->writer);
	free(sink);
}

static void on_file_changed(void *data, int64_t owner, const char *path, const char *error)
{
	(void)owner;
	struct sink *sink = data;
	if (path)
		format_into(sink->path, sizeof(sink->path), "%s", path);
	else
		format_into(sink->error, sizeof(sink->error), "%s", error);
	sink->has_failed = error != NULL;
}

struct sink *file_sink_create(struct trace_dir *dir)
{
	static const struct sink_ops ops = {
		.write = write_packets,
		.backlog = backlog,
		.is_busy = is_busy,
		.destroy = destroy,
	};
	struct file_sink *self = xcalloc(1, sizeof(*self));
	self->sink.ops = &ops;
	self->writer = trace_writer_create(dir, OWNER_RECORDINGS, on_file_changed, &self->sink);
	trace_writer_flush(self->writer);
	return &self->sink;
}
