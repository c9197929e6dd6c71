#include "metrics/reader/packets.h"

#include "metrics/reader/clocks.h"
#include "metrics/reader/counters.h"
#include "metrics/reader/system.h"
#include "metrics/reader/track_events.h"
#include "protos/framing.h"

#define DEFLATED_PACKETS 50
#define ZSTD_PACKETS 133

/* `time_ns` may be NO_TIME. Returns false if the packet had to be left out. */
typedef bool (*payload_reader)(struct reader *reader, const struct packet *packet, int64_t time_ns);

/* For what gputap does not read, but Perfetto counts towards the trace's start and end. */
static bool note_time(struct reader *reader, const struct packet *packet, int64_t time_ns)
{
	(void)packet;
	if (time_ns != NO_TIME)
		reader_note_time(reader, time_ns);
	return true;
}

static bool note_render_stage(struct reader *reader, const struct packet *packet, int64_t time_ns)
{
	struct record stage;
	if (time_ns != NO_TIME && decode_record(packet->payload, &stage))
		note_time(reader, packet, checked_time((uint64_t)time_ns + stage.numbers[2]));
	return note_time(reader, packet, time_ns);
}

/* By TracePacket's field numbers. */
static const payload_reader payload_readers[] = {
	[1] = system_read_ftrace,
	[2] = system_read_process_tree,
	[6] = clocks_read_snapshot,
	[7] = system_read_sys_stats,
	[9] = note_time, /* process_stats */
	[11] = track_events_read_event,
	[34] = system_read_ftrace_stats,
	[38] = note_time, /* battery */
	[52] = counters_read_event,
	[53] = note_render_stage,
	[57] = note_time, /* graphics_frame_event */
	[60] = track_events_read_descriptor,
	[63] = note_time, /* gpu_log */
	[65] = note_time, /* vulkan_api_event */
	[66] = note_time, /* perf_sample */
	[69] = system_read_service_event,
	[71] = system_read_memory,
	[76] = note_time,  /* frame_timeline_event */
	[117] = note_time, /* generic_kernel_task_state_event */
	[118] = note_time, /* generic_kernel_cpu_freq_event */
	[129] = system_read_frequency,
};

static bool read_stream(struct reader *reader, struct stream *stream, bool is_nested);

static bool read_compressed(struct reader *reader, struct input *input, const struct packet *packet)
{
	struct stream compressed, expanded;
	stream_init_memory(&compressed, input, packet->payload);
	stream_init_expanding(&expanded, &compressed,
			      packet->payload_field == ZSTD_PACKETS ? STREAM_ZSTD : STREAM_DEFLATE);
	bool is_whole = read_stream(reader, &expanded, true) && !expanded.is_damaged;
	stream_finish(&expanded);
	return is_whole;
}

static bool read_packet(struct reader *reader, struct input *input, struct bytes bytes,
			bool is_nested)
{
	struct packet packet;
	if (!decode_packet(bytes, &packet))
		return false;
	if (packet.payload_field == DEFLATED_PACKETS || packet.payload_field == ZSTD_PACKETS) {
		if (is_nested)
			reader_fail(reader, "has compressed packets inside compressed packets");
		return !is_nested && read_compressed(reader, input, &packet);
	}

	payload_reader read_payload = packet.payload_field < ARRAY_LEN(payload_readers)
					      ? payload_readers[packet.payload_field]
					      : NULL;
	int64_t time_ns = clocks_packet_time(reader, &packet);
	if (packet.interned_data.next && !counters_read_interned(reader, &packet))
		return false;
	if (read_payload && !read_payload(reader, &packet, time_ns))
		return false;
	reader->is_recognised |= read_payload || packet.sequence_id || packet.has_timestamp;
	return true;
}

static bool read_stream(struct reader *reader, struct stream *stream, bool is_nested)
{
	struct input *input = stream->input;
	while (stream_peek(stream, PACKET_HEAD_MAX) > 0) {
		if (!reader_is_ok(reader) || input->is_bomb)
			return false;
		struct bytes *in = &stream->unread;
		uint64_t size;
		size_t head_size = packet_head_read(in->next, bytes_left(*in), &size);
		if (!head_size)
			return false;
		in->next += head_size;
		if (size > READER_MAX_PACKET_MIB << 20 || stream_peek(stream, (size_t)size) < size)
			return false;

		struct bytes packet = { in->next, in->next + size };
		in->next = packet.end;
		if (!read_packet(reader, input, packet, is_nested))
			reader->run->skipped++;
	}
	return true;
}

bool packets_read(struct reader *reader, struct stream *stream)
{
	return read_stream(reader, stream, false);
}
