#include "daemon/perfetto/traced_consumer.h"

#include <stdlib.h>

#include "base/clock.h"
#include "daemon/encoder/packet_consumer.h"
#include "daemon/encoder/source_tracks.h"
#include "daemon/perfetto/ticks.h"
#include "protos/message.h"
#include "protos/optional.h"

struct traced_consumer {
	struct packet_consumer base;
	struct traced_buffer *buffer;
	struct traced_writer *writer; /* NULL once it is abandoned */
	struct traced_ticks ticks;
};

static struct traced_consumer *traced_of(struct consumer *consumer)
{
	return (struct traced_consumer *)consumer;
}

/*
 * Viewers date a packet without a time by those before it, among which traced puts the trace's
 * end. Older ones would thus meet a descriptor after its values, and show none. So it gets time 0,
 * which the CTS accepts too.
 */
static void enqueue(struct traced_writer *writer, const uint8_t *packets, size_t size,
		    Perfetto__TracePacket__DataCase unwanted)
{
	for (const uint8_t *at = packets; at && at < packets + size;) {
		ProtobufCBinaryData body = packets_next(&at);
		Perfetto__TracePacket *packet =
			perfetto__trace_packet__unpack(NULL, body.len, body.data);
		if (packet && packet->data_case == PERFETTO__TRACE_PACKET__DATA_GPU_COUNTER_EVENT)
			SET_OPTIONAL(packet, timestamp, 0);
		if (packet && packet->data_case != unwanted)
			writer_add_packet(writer, packet);
		message_destroy(packet);
	}
}

static void begin(struct consumer *consumer, int64_t period_ns)
{
	encoder_init(encoder_of(consumer), false);
	encoder_of(consumer)->period_ns = traced_of(consumer)->ticks.period_ns = period_ns;
}

static void add_gpu(struct consumer *consumer, const struct gpu *gpu, const struct array *choices)
{
	encoder_add_gpu(encoder_of(consumer), gpu, choices);
}

static void begin_source(struct consumer *consumer, struct consumer_source *source)
{
	source->data = source_tracks_create(encoder_of(consumer), source, false);
}

static void take_tick(struct consumer *consumer, struct consumer_source *source,
		      const struct consumer_tick *tick)
{
	struct traced_consumer *self = traced_of(consumer);
	size_t count;
	const struct counter_value *samples = source_tracks_add(source->data, tick, &count);
	if (self->writer)
		ticks_add(&self->ticks, tick->time_ns, samples, count);
}

static size_t backlog(const struct traced_consumer *self)
{
	return self->writer ? self->writer->queue.bytes.size : 0;
}

static void flush(struct consumer *consumer, const struct consumer_flush *flush)
{
	struct traced_consumer *self = traced_of(consumer);
	struct array *bytes = &self->base.encoder.out.bytes;
	if (self->writer && (flush->is_last || !consumer->is_full)) {
		encoder_end_write(&self->base.encoder, &flush->cost, flush->is_last);
		/* An app's exit is written as an ftrace event, but here those are the kernel's. */
		enqueue(self->writer, bytes->data, bytes->size,
			PERFETTO__TRACE_PACKET__DATA_FTRACE_EVENTS);
		consumer->bytes += bytes->size;
		bytes->size = 0;
		if (flush->is_last) {
			ticks_end_runs(&self->ticks);
			traced_consumer_write_ticks(consumer);
		} else {
			consumer->bytes += ticks_write_settled(&self->ticks, &self->writer->queue);
		}
		buffer_send(self->buffer);
	}
	consumer->is_full = backlog(self) > ENCODER_MAX_BACKLOG;
}

static bool is_busy(struct consumer *consumer)
{
	struct traced_consumer *self = traced_of(consumer);
	if (self->writer)
		buffer_send(self->buffer);
	return backlog(self) > 0;
}

static void destroy(struct consumer *consumer)
{
	ticks_finish(&traced_of(consumer)->ticks);
	encoder_finish(encoder_of(consumer));
	free(consumer);
}

struct consumer *traced_consumer_create(struct traced_buffer *buffer, struct traced_writer *writer)
{
	static const struct consumer_ops ops = {
		.is_prompt = true, /* since the memory that traced shares is small */
		.wants = choice_is_gpu_series,
		.begin = begin,
		.add_gpu = add_gpu,
		.begin_source = begin_source,
		.take_tick = take_tick,
		.end_source = packet_consumer_end_source,
		.take_fact = packet_consumer_take_fact,
		.take_event = packet_consumer_take_event,
		.take_frame = packet_consumer_take_frame,
		.end_frames = packet_consumer_end_frames,
		.note_resume = packet_consumer_note_resume,
		.flush = flush,
		.is_busy = is_busy,
		.destroy = destroy,
	};
	struct traced_consumer *self = xcalloc(1, sizeof(*self));
	self->base.consumer = (struct consumer){ &ops, .path = "", .error = "" };
	self->buffer = buffer;
	self->writer = writer;
	return &self->base.consumer;
}

void traced_consumer_abandon(struct consumer *consumer)
{
	traced_of(consumer)->writer = NULL;
}

void traced_consumer_write_ticks(struct consumer *consumer)
{
	struct traced_consumer *self = traced_of(consumer);
	consumer->bytes += ticks_write_all(&self->ticks, &self->writer->queue);
}

void traced_consumer_restate(struct consumer *consumer)
{
	struct traced_consumer *self = traced_of(consumer);
	if (backlog(self) > ENCODER_MAX_BACKLOG)
		return;
	const struct encoder *encoder = &self->base.encoder;
	int64_t now_ns = clock_now_ns();
	struct packets header = { 0 }, state = { 0 };
	encoder_write_header(encoder, encoder_header_extent(encoder), now_ns, &header);
	encoder_write_state(encoder, now_ns, &state);
	enqueue(self->writer, header.bytes.data, header.bytes.size,
		PERFETTO__TRACE_PACKET__DATA__NOT_SET);
	/* If the earlier packets survive too, a gap that began twice would never end. */
	enqueue(self->writer, state.bytes.data, state.bytes.size,
		PERFETTO__TRACE_PACKET__DATA_TRACK_EVENT);
	packets_finish(&header);
	packets_finish(&state);
}
