#include "daemon/sinks/history_sink.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "daemon/sinks/trace_writer.h"

/* Triggers that keep coming prolong an incident, but only this far past its planned end. */
#define MAX_PROLONGATION_NS (60 * NS_PER_S)

/* Each holds on to its history for as long as the disk hangs. */
#define MAX_UNSAVED_INCIDENTS 2

/* What one write brought, and the state before it, which a trace that starts here needs. */
struct segment {
	int64_t start_ns;
	struct header_extent header;
	uint64_t state_at; /* positions in the spool */
	uint64_t packets_at;
	uint64_t end_at;
};

struct history_sink {
	struct sink sink;
	struct trace_dir *dir;
	int64_t keep_ns;
	int64_t after_ns;
	size_t max_bytes;

	struct spool spool;
	struct array segments; /* struct segment, oldest first */
	struct segment next;
	struct packets scratch;

	struct trace_writer *incident; /* while it takes packets */
	struct array ending;           /* struct trace_writer *, yet to reach the disk */
	int64_t incident_end_ns;
	int64_t incident_limit_ns;
};

static struct packets *clear_scratch(struct history_sink *self, const struct encoder *encoder)
{
	self->scratch.bytes.size = 0;
	self->scratch.sequence_id = encoder->out.sequence_id;
	return &self->scratch;
}

static void forget_oldest(struct history_sink *self, int64_t now_ns)
{
	struct segment *oldest = self->segments.data;
	while (array_count(&self->segments, struct segment) > 1 &&
	       (oldest[1].start_ns <= now_ns - self->keep_ns ||
		self->spool.end - oldest->state_at + self->segments.size > self->max_bytes))
		array_remove(&self->segments, oldest, sizeof(*oldest));
	spool_forget_before(&self->spool, oldest->state_at);
}

static void add_segment(struct history_sink *self, const struct encoder *encoder, const void *data,
			size_t size)
{
	int64_t now_ns = clock_now_ns();
	spool_append(&self->spool, data, size);
	self->next.end_at = self->spool.end;
	array_append(&self->segments, &self->next, sizeof(self->next));
	forget_oldest(self, now_ns);

	struct packets *state = clear_scratch(self, encoder);
	encoder_write_state(encoder, now_ns, state);
	self->next = (struct segment){
		.start_ns = now_ns,
		.header = encoder_header_extent(encoder),
		.state_at = self->spool.end,
		.packets_at = self->spool.end + state->bytes.size,
	};
	spool_append(&self->spool, state->bytes.data, state->bytes.size);
}

static void begin_incident(struct history_sink *self, const struct encoder *encoder)
{
	struct trace_writer *incident = trace_writer_create(self->dir, true, &self->sink);
	const struct segment *oldest = self->segments.data;
	if (oldest->start_ns) {
		struct packets *header = clear_scratch(self, encoder);
		encoder_write_header(encoder, oldest->header, oldest->start_ns, header);
		trace_writer_add(incident, header->bytes.data, header->bytes.size);
		trace_writer_borrow(incident, &self->spool, oldest->state_at, oldest->packets_at);
	}
	array_for_each(const struct segment, segment, &self->segments)
		trace_writer_borrow(incident, &self->spool, segment->packets_at, segment->end_at);
	trace_writer_flush(incident);
	self->incident = incident;
	self->sink.error[0] = '\0';
}

static void end_incident(struct history_sink *self)
{
	array_add_pointer(&self->ending, self->incident);
	self->incident = NULL;
}

static void blame_disk(struct sink *sink)
{
	static const char text[] = "an incident is not saved in full: the disk does not keep up";
	if (strcmp(sink->error, text) != 0)
		log_error("%s", text);
	format_into(sink->error, sizeof(sink->error), "%s", text);
}

static void add_to_incident(struct history_sink *self, const struct encoder *encoder,
			    const void *data, size_t size)
{
	struct trace_writer *incident = self->incident;
	trace_writer_add(incident, data, size);
	if (clock_now_ns() >= self->incident_end_ns) {
		struct packets *cost = clear_scratch(self, encoder);
		encoder_write_cost(encoder, true, cost);
		trace_writer_add(incident, cost->bytes.data, cost->bytes.size);
		end_incident(self);
	} else if (trace_writer_backlog(incident) > self->max_bytes + SINK_MAX_BACKLOG) {
		blame_disk(&self->sink);
		end_incident(self);
	}
	trace_writer_flush(incident);
}

static void close_incidents(struct history_sink *self)
{
	if (self->incident && trace_writer_has_failed(self->incident))
		end_incident(self);
	while (self->ending.size) {
		struct trace_writer *oldest = *(struct trace_writer **)self->ending.data;
		if (trace_writer_backlog(oldest) > 0)
			break;
		array_remove_pointer(&self->ending, oldest);
		trace_writer_destroy(oldest);
	}
}

static void write_packets(struct sink *sink, const struct encoder *encoder, const void *data,
			  size_t size)
{
	struct history_sink *self = (struct history_sink *)sink;
	add_segment(self, encoder, data, size);
	close_incidents(self);
	if (self->incident)
		add_to_incident(self, encoder, data, size);
}

/* The history itself is never behind. */
static size_t backlog(struct sink *sink)
{
	close_incidents((struct history_sink *)sink);
	return 0;
}

static bool is_busy(struct sink *sink)
{
	struct history_sink *self = (struct history_sink *)sink;
	close_incidents(self);
	return self->ending.size || trace_writer_backlog(self->incident) > 0;
}

static void save_history(struct sink *sink, const struct encoder *encoder)
{
	struct history_sink *self = (struct history_sink *)sink;
	int64_t end_ns = clock_now_ns() + self->after_ns;
	if (!self->incident) {
		if (array_count(&self->ending, struct trace_writer *) == MAX_UNSAVED_INCIDENTS) {
			blame_disk(sink);
			return;
		}
		begin_incident(self, encoder);
		self->incident_limit_ns = end_ns + MAX_PROLONGATION_NS;
	}
	self->incident_end_ns = MIN(end_ns, self->incident_limit_ns);
}

static void destroy(struct sink *sink)
{
	struct history_sink *self = (struct history_sink *)sink;
	array_for_each(struct trace_writer *, incident, &self->ending)
		trace_writer_destroy(*incident);
	trace_writer_destroy(self->incident);
	self->dir->set_aside_bytes -= (int64_t)self->max_bytes;
	array_finish(&self->ending);
	array_finish(&self->segments);
	packets_finish(&self->scratch);
	spool_finish(&self->spool);
	free(self);
}

struct sink *history_sink_create(struct trace_dir *dir, int64_t keep_ns, int64_t after_ns,
				 size_t max_bytes)
{
	static const struct sink_ops ops = {
		.kind = "watch",
		.write = write_packets,
		.backlog = backlog,
		.is_busy = is_busy,
		.destroy = destroy,
		.save_history = save_history,
	};
	struct history_sink *self = xcalloc(1, sizeof(*self));
	*self = (struct history_sink){
		.sink.ops = &ops,
		.dir = dir,
		.keep_ns = keep_ns,
		.after_ns = after_ns,
		.max_bytes = max_bytes,
	};
	dir->set_aside_bytes += (int64_t)max_bytes;
	return &self->sink;
}
