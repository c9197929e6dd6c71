#include "daemon/sinks/history_sink.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "daemon/sinks/trace_writer.h"

/* Triggers that keep coming prolong an incident, but only this far past its planned end. */
#define MAX_PROLONGATION_NS (60 * NS_PER_S)

/* Each incident holds on to its history for as long as the disk hangs. */
#define MAX_INCIDENTS_PER_OWNER 2
#define MAX_INCIDENTS_OF_APPS 16

/* What one write brought, and the state before it, which a trace that starts here needs. */
struct history_part {
	int64_t start_ns;
	struct header_extent header;
	uint64_t state_at; /* positions in the spool */
	uint64_t packets_at;
	uint64_t end_at;
};

/* Each owner has incidents of their own, so that no one can prolong or claim another's. */
struct incident {
	int64_t owner;
	struct trace_writer *writer;
	int64_t end_ns; /* 0 once it takes no more packets, and only waits for the disk */
	int64_t limit_ns;
};

struct history_sink {
	struct sink sink;
	struct trace_dir *dir;
	int64_t keep_ns;
	int64_t after_ns;
	size_t max_bytes;
	bool has_frame_rule;

	struct spool spool;
	struct array parts; /* struct history_part, oldest first */
	struct history_part next;
	struct packets scratch;

	struct array incidents; /* struct incident */
	struct incident_outcome of_daemon;
};

static struct packets *clear_scratch(struct history_sink *self, const struct encoder *encoder)
{
	self->scratch.bytes.size = 0;
	self->scratch.sequence_id = encoder->out.sequence_id;
	return &self->scratch;
}

static void forget_oldest(struct history_sink *self, int64_t now_ns)
{
	struct history_part *oldest = self->parts.data;
	while (array_count(&self->parts, struct history_part) > 1 &&
	       (oldest[1].start_ns <= now_ns - self->keep_ns ||
		self->spool.end - oldest->state_at + self->parts.size > self->max_bytes))
		array_remove(&self->parts, oldest, sizeof(*oldest));
	spool_forget_before(&self->spool, oldest->state_at);
}

static void add_part(struct history_sink *self, const struct encoder *encoder, const void *data,
		     size_t size)
{
	int64_t now_ns = clock_now_ns();
	spool_append(&self->spool, data, size);
	self->next.end_at = self->spool.end;
	array_append(&self->parts, &self->next, sizeof(self->next));
	forget_oldest(self, now_ns);

	struct packets *state = clear_scratch(self, encoder);
	encoder_write_state(encoder, now_ns, state);
	self->next = (struct history_part){
		.start_ns = now_ns,
		.header = encoder_header_extent(encoder),
		.state_at = self->spool.end,
		.packets_at = self->spool.end + state->bytes.size,
	};
	spool_append(&self->spool, state->bytes.data, state->bytes.size);
}

static void on_file_changed(void *data, int64_t owner, const char *path, const char *error)
{
	struct history_sink *self = data;
	struct sink *sink = &self->sink;
	if (path) {
		log_info("saving an incident to %s", path);
		format_into(sink->path, sizeof(sink->path), "%s", path);
	} else {
		if (strcmp(sink->error, error) != 0)
			log_error("an incident is not saved in full: %s", error);
		format_into(sink->error, sizeof(sink->error), "%s", error);
	}
	struct incident_outcome *outcome = &self->of_daemon;
	if (owner == OWNER_DAEMON && path)
		format_into(outcome->path, sizeof(outcome->path), "%s", path);
	else if (owner == OWNER_DAEMON)
		format_into(outcome->error, sizeof(outcome->error), "%s", error);
}

static void blame_disk(struct history_sink *self, int64_t owner)
{
	on_file_changed(self, owner, NULL, "the disk does not keep up with the incidents");
}

static void begin_incident(struct history_sink *self, const struct encoder *encoder, int64_t owner,
			   int64_t end_ns)
{
	struct trace_writer *writer = trace_writer_create(self->dir, owner, on_file_changed, self);
	const struct history_part *oldest = self->parts.data;
	if (oldest->start_ns) {
		struct packets *header = clear_scratch(self, encoder);
		encoder_write_header(encoder, oldest->header, oldest->start_ns, header);
		trace_writer_add(writer, header->bytes.data, header->bytes.size);
		trace_writer_borrow(writer, &self->spool, oldest->state_at, oldest->packets_at);
	}
	array_for_each(const struct history_part, part, &self->parts)
		trace_writer_borrow(writer, &self->spool, part->packets_at, part->end_at);
	trace_writer_flush(writer);

	struct incident incident = { owner, writer, end_ns, end_ns + MAX_PROLONGATION_NS };
	array_append(&self->incidents, &incident, sizeof(incident));
	self->sink.error[0] = '\0';
}

static void add_to_incident(struct history_sink *self, struct incident *incident,
			    const struct encoder *encoder, const void *data, size_t size)
{
	trace_writer_add(incident->writer, data, size);
	if (clock_now_ns() >= incident->end_ns) {
		struct packets *cost = clear_scratch(self, encoder);
		encoder_write_cost(encoder, true, cost);
		trace_writer_add(incident->writer, cost->bytes.data, cost->bytes.size);
		incident->end_ns = 0;
	} else if (trace_writer_backlog(incident->writer) > self->max_bytes + SINK_MAX_BACKLOG) {
		blame_disk(self, incident->owner);
		incident->end_ns = 0;
	}
	trace_writer_flush(incident->writer);
}

/* Lets go of the incidents that are over and written. Returns whether any waits for the disk. */
static bool close_incidents(struct history_sink *self)
{
	bool is_writing = false;
	for (size_t i = array_count(&self->incidents, struct incident); i > 0; i--) {
		struct incident *incident = (struct incident *)self->incidents.data + i - 1;
		if (trace_writer_has_failed(incident->writer))
			incident->end_ns = 0;
		if (trace_writer_backlog(incident->writer) > 0) {
			is_writing = true;
		} else if (!incident->end_ns) {
			trace_writer_destroy(incident->writer);
			array_remove(&self->incidents, incident, sizeof(*incident));
		}
	}
	return is_writing;
}

static void write_packets(struct sink *sink, const struct encoder *encoder, const void *data,
			  size_t size)
{
	struct history_sink *self = (struct history_sink *)sink;
	add_part(self, encoder, data, size);
	close_incidents(self);
	array_for_each(struct incident, incident, &self->incidents) {
		if (incident->end_ns)
			add_to_incident(self, incident, encoder, data, size);
	}
}

/* The history itself is never behind. */
static size_t backlog(struct sink *sink)
{
	close_incidents((struct history_sink *)sink);
	return 0;
}

static bool is_busy(struct sink *sink)
{
	return close_incidents((struct history_sink *)sink);
}

static void save_history(struct sink *sink, const struct encoder *encoder, int64_t owner)
{
	struct history_sink *self = (struct history_sink *)sink;
	int64_t end_ns = clock_now_ns() + self->after_ns;
	size_t of_owner = 0, of_apps = 0;
	array_for_each(struct incident, incident, &self->incidents) {
		if (incident->owner == owner && incident->end_ns) {
			incident->end_ns = MIN(end_ns, incident->limit_ns);
			return;
		}
		of_owner += incident->owner == owner;
		of_apps += owner != OWNER_DAEMON && incident->owner != OWNER_DAEMON;
	}
	if (owner == OWNER_DAEMON)
		self->of_daemon = (struct incident_outcome){ 0 };
	if (of_owner == MAX_INCIDENTS_PER_OWNER || of_apps == MAX_INCIDENTS_OF_APPS)
		blame_disk(self, owner);
	else
		begin_incident(self, encoder, owner, end_ns);
}

static void destroy(struct sink *sink)
{
	struct history_sink *self = (struct history_sink *)sink;
	array_for_each(struct incident, incident, &self->incidents)
		trace_writer_destroy(incident->writer);
	self->dir->quota.set_aside_bytes -= (int64_t)self->max_bytes;
	self->dir->quota.frame_watchers -= self->has_frame_rule;
	array_finish(&self->incidents);
	array_finish(&self->parts);
	packets_finish(&self->scratch);
	spool_finish(&self->spool);
	free(self);
}

struct sink *history_sink_create(struct trace_dir *dir, const Gputap__Watch *watch,
				 bool has_frame_rule)
{
	static const struct sink_ops ops = {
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
		.keep_ns = watch->keep_ns,
		.after_ns = watch->after_ns,
		.max_bytes = (size_t)watch->buffer_bytes,
		.has_frame_rule = has_frame_rule,
	};
	dir->quota.set_aside_bytes += watch->buffer_bytes;
	dir->quota.frame_watchers += has_frame_rule;
	return &self->sink;
}

const struct incident_outcome *history_sink_daemon_incident(const struct sink *sink)
{
	return &((const struct history_sink *)sink)->of_daemon;
}
