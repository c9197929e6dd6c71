#include "daemon/perfetto/traced_sink.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/util.h"
#include "daemon/perfetto/ticks.h"
#include "protos/message.h"
#include "protos/optional.h"

struct traced_sink {
	struct sink sink;
	struct recording *recording;
	struct traced_buffer *buffer;
	struct traced_writer *writer; /* NULL once it is abandoned */
	struct traced_ticks ticks;
};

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

static void take_counters(struct sink *sink, int64_t time_ns, const struct counter_value *values,
			  size_t count)
{
	struct traced_sink *self = (struct traced_sink *)sink;
	if (self->writer)
		ticks_add(&self->ticks, time_ns, values, count);
}

static void write_packets(struct sink *sink, const struct encoder *encoder, const void *data,
			  size_t size)
{
	(void)encoder;
	struct traced_sink *self = (struct traced_sink *)sink;
	if (!self->writer)
		return;
	/* An app's exit is written as an ftrace event. Here those are the kernel's to give. */
	enqueue(self->writer, data, size, PERFETTO__TRACE_PACKET__DATA_FTRACE_EVENTS);
	self->recording->bytes += ticks_write_settled(&self->ticks, &self->writer->queue);
	buffer_send(self->buffer);
}

static size_t backlog(struct sink *sink)
{
	const struct traced_sink *self = (struct traced_sink *)sink;
	return self->writer ? self->writer->queue.bytes.size : 0;
}

/* This is asked only once the recording has ended. */
static bool is_busy(struct sink *sink)
{
	struct traced_sink *self = (struct traced_sink *)sink;
	if (!self->writer)
		return false;
	ticks_end_runs(&self->ticks);
	traced_sink_flush(sink);
	buffer_send(self->buffer);
	return backlog(sink) > 0;
}

static void destroy(struct sink *sink)
{
	ticks_finish(&((struct traced_sink *)sink)->ticks);
	free(sink);
}

struct sink *traced_sink_create(struct recording *recording, struct traced_buffer *buffer,
				struct traced_writer *writer)
{
	static const struct sink_ops ops = {
		.kind = "perfetto",
		.write = write_packets,
		.backlog = backlog,
		.is_busy = is_busy,
		.destroy = destroy,
		.take_counters = take_counters,
	};
	struct traced_sink *self = xcalloc(1, sizeof(*self));
	self->sink.ops = &ops;
	self->recording = recording;
	self->buffer = buffer;
	self->writer = writer;
	self->ticks.period_ns = recording->settings->period_ns;
	return &self->sink;
}

void traced_sink_abandon(struct sink *sink)
{
	((struct traced_sink *)sink)->writer = NULL;
}

void traced_sink_flush(struct sink *sink)
{
	struct traced_sink *self = (struct traced_sink *)sink;
	self->recording->bytes += ticks_write_all(&self->ticks, &self->writer->queue);
}

void traced_sink_restate(struct sink *sink)
{
	struct traced_sink *self = (struct traced_sink *)sink;
	if (backlog(sink) > SINK_MAX_BACKLOG)
		return;
	const struct encoder *encoder = &self->recording->encoder;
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
