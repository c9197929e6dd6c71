#include "daemon/sinks/trace_consumer.h"

#include <stdlib.h>

#include "base/clock.h"
#include "daemon/encoder/packet_consumer.h"
#include "daemon/encoder/source_tracks.h"

/* Writes come with drains, so this leaves at most 700 ms between them. */
#define WRITE_PERIOD_NS (400 * NS_PER_MS)
#define WRITE_SIZE ((size_t)64 * 1024)

struct trace_consumer {
	struct packet_consumer base;
	struct sink *sink;
};

static struct sink *sink_of(struct consumer *consumer)
{
	return ((struct trace_consumer *)consumer)->sink;
}

static void begin(struct consumer *consumer, int64_t period_ns)
{
	encoder_init(encoder_of(consumer), true);
	encoder_of(consumer)->period_ns = period_ns;
}

static void add_gpu(struct consumer *consumer, const struct gpu *gpu, const struct array *choices)
{
	struct array with_specs = { 0 };
	array_for_each(const struct counter_choice, choice, choices) {
		if (!choice_has_own_track(choice))
			array_append(&with_specs, choice, sizeof(*choice));
	}
	encoder_add_gpu(encoder_of(consumer), gpu, &with_specs);
	array_finish(&with_specs);
}

static void begin_source(struct consumer *consumer, struct consumer_source *source)
{
	source->data = source_tracks_create(encoder_of(consumer), source, true);
}

static void take_tick(struct consumer *consumer, struct consumer_source *source,
		      const struct consumer_tick *tick)
{
	(void)consumer;
	size_t count;
	source_tracks_add(source->data, tick, &count);
}

static void take_row(struct consumer *consumer, struct consumer_row *row)
{
	encoder_add_row(encoder_of(consumer), row);
}

static void end_row(struct consumer *consumer, struct consumer_row *row, int64_t time_ns,
		    enum row_end end)
{
	encoder_end_row(encoder_of(consumer), row, time_ns, end);
}

static void write_to_sink(struct consumer *consumer, const struct consumer_flush *flush)
{
	struct sink *sink = sink_of(consumer);
	struct encoder *encoder = encoder_of(consumer);
	struct array *bytes = &encoder->out.bytes;
	encoder_end_write(encoder, &flush->cost, flush->is_last);
	if (!sink->has_failed)
		sink->ops->write(sink, encoder, bytes->data, bytes->size);
	if (!sink->has_failed)
		consumer->bytes += bytes->size;
	bytes->size = 0;
}

static void flush(struct consumer *consumer, const struct consumer_flush *flush)
{
	struct sink *sink = sink_of(consumer);
	struct encoder *encoder = encoder_of(consumer);
	bool is_due = flush->is_urgent || flush->trigger_owners->size ||
		      flush->cost.time_ns - encoder->cost.time_ns >= WRITE_PERIOD_NS ||
		      encoder->out.bytes.size >= WRITE_SIZE;
	if (flush->is_last || (is_due && !consumer->is_full))
		write_to_sink(consumer, flush);
	array_for_each(const int64_t, owner, flush->trigger_owners) {
		if (sink->ops->save_history)
			sink->ops->save_history(sink, encoder, *owner);
	}
	consumer->is_full = sink->ops->backlog(sink) > SINK_MAX_BACKLOG;
	consumer->has_failed = sink->has_failed;
}

static bool is_busy(struct consumer *consumer)
{
	struct sink *sink = sink_of(consumer);
	bool is_busy = sink->ops->is_busy && sink->ops->is_busy(sink);
	consumer->has_failed = sink->has_failed;
	return is_busy;
}

static void destroy(struct consumer *consumer)
{
	sink_of(consumer)->ops->destroy(sink_of(consumer));
	encoder_finish(encoder_of(consumer));
	free(consumer);
}

struct consumer *trace_consumer_create(struct sink *sink)
{
	static const struct consumer_ops ops = {
		.begin = begin,
		.add_gpu = add_gpu,
		.begin_source = begin_source,
		.take_tick = take_tick,
		.end_source = packet_consumer_end_source,
		.take_row = take_row,
		.end_row = end_row,
		.take_fact = packet_consumer_take_fact,
		.take_event = packet_consumer_take_event,
		.take_frame = packet_consumer_take_frame,
		.end_frames = packet_consumer_end_frames,
		.note_resume = packet_consumer_note_resume,
		.flush = flush,
		.is_busy = is_busy,
		.destroy = destroy,
	};
	struct trace_consumer *self = xcalloc(1, sizeof(*self));
	self->base.consumer = (struct consumer){ &ops, .path = sink->path, .error = sink->error };
	self->sink = sink;
	return &self->base.consumer;
}
