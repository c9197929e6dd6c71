#include "metrics/reader/packets.h"

#include "metrics/reader/clocks.h"
#include "metrics/reader/compressed.h"
#include "metrics/reader/counters.h"
#include "metrics/reader/cpu_clocks.h"
#include "metrics/reader/facts.h"
#include "metrics/reader/frame_timeline.h"
#include "metrics/reader/ftrace.h"
#include "metrics/reader/layers.h"
#include "metrics/reader/packages.h"
#include "metrics/reader/power.h"
#include "metrics/reader/render_stages.h"
#include "metrics/reader/system.h"
#include "metrics/reader/track_events.h"
#include "protos/framing.h"

/* The packet's time may be NO_TIME. Returns false if the packet had to be left out. */
typedef bool (*payload_reader)(struct reader *reader, const struct decoded_packet *packet);

/* For what gputap does not read, but Perfetto counts towards the trace's start and end. */
static bool note_time(struct reader *reader, const struct decoded_packet *packet)
{
	reader_note_packet(reader, packet);
	return true;
}

static const payload_reader payload_readers[] = {
	[PACKET_FTRACE_EVENTS] = ftrace_read_bundle,
	[PACKET_PROCESS_TREE] = system_read_process_tree,
	[PACKET_CLOCK_SNAPSHOT] = clocks_read_snapshot,
	[PACKET_SYS_STATS] = system_read_sys_stats,
	[PACKET_PROCESS_STATS] = note_time,
	[PACKET_TRACK_EVENT] = track_events_read_event,
	[PACKET_FTRACE_STATS] = ftrace_read_stats,
	[PACKET_BATTERY] = power_read_battery,
	[PACKET_POWER_RAILS] = power_read_rails,
	[PACKET_PACKAGES_LIST] = packages_read_list,
	[PACKET_GPU_COUNTER_EVENT] = counters_read_event,
	[PACKET_GPU_RENDER_STAGE] = render_stages_read_event,
	[PACKET_GRAPHICS_FRAME] = layers_read_buffer_event,
	[PACKET_TRACK_DESCRIPTOR] = track_events_read_descriptor,
	[PACKET_GPU_LOG] = note_time,
	[PACKET_VULKAN_API] = note_time,
	[PACKET_PERF_SAMPLE] = note_time,
	[PACKET_CPU_INFO] = cpu_clocks_read_info,
	[PACKET_SERVICE_EVENT] = ftrace_read_service_event,
	[PACKET_GPU_MEM_TOTAL] = system_read_memory,
	[PACKET_FRAME_TIMELINE] = frame_timeline_read_event,
	[PACKET_KERNEL_TASK_STATE] = note_time,
	[PACKET_KERNEL_CPU_FREQUENCY] = cpu_clocks_read_generic,
	[PACKET_GPU_INFO] = facts_read_gpu_info,
	[PACKET_GPU_FREQUENCY] = system_read_frequency,
};

/* `queue` is NULL inside a compressed packet. */
static bool read_stream(struct reader *reader, struct byte_stream *stream,
			struct compressed_queue *queue);

static void read_queue(struct reader *reader, struct compressed_queue *queue, size_t most_left)
{
	while (queue->count > most_left) {
		struct byte_stream *content = compressed_queue_take(queue);
		if (!read_stream(reader, content, NULL) || content->is_damaged)
			reader->run->skipped++;
	}
}

static bool add_compressed(struct reader *reader, struct trace_input *input,
			   const struct decoded_packet *packet, struct compressed_queue *queue)
{
	if (!queue) {
		reader_fail(reader, "has compressed packets inside compressed packets");
		return false;
	}
	read_queue(reader, queue, COMPRESSED_QUEUE_LENGTH - 1);
	compressed_queue_add(queue, input, packet->payload,
			     packet->payload_field == PACKET_ZSTD_PACKETS ? STREAM_ZSTD
									  : STREAM_DEFLATE);
	if (bytes_left(packet->payload) > COMPRESSED_MAX_COPY_BYTES)
		read_queue(reader, queue, 0);
	return true;
}

static bool read_packet(struct reader *reader, struct trace_input *input, struct bytes bytes,
			struct compressed_queue *queue)
{
	struct decoded_packet packet;
	if (!decode_packet(bytes, &packet))
		return false;
	if (packet.payload_field == PACKET_DEFLATED_PACKETS ||
	    packet.payload_field == PACKET_ZSTD_PACKETS)
		return add_compressed(reader, input, &packet, queue);
	if (unlikely(queue && queue->count > 0))
		read_queue(reader, queue, 0);

	payload_reader read_payload = packet.payload_field < ARRAY_LEN(payload_readers)
					      ? payload_readers[packet.payload_field]
					      : NULL;
	packet.time_ns = clocks_packet_time(reader, &packet);
	if (packet.interned_data.next && (!counters_read_interned(reader, &packet) ||
					  !render_stages_read_interned(reader, &packet)))
		return false;
	if (read_payload && !read_payload(reader, &packet))
		return false;
	reader->is_recognised |= read_payload || packet.sequence_id || packet.has_timestamp;
	return true;
}

static bool read_stream(struct reader *reader, struct byte_stream *stream,
			struct compressed_queue *queue)
{
	struct trace_input *input = stream->input;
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
		if (!read_packet(reader, input, packet, queue))
			reader->run->skipped++;
	}
	return true;
}

bool packets_read(struct reader *reader, struct byte_stream *stream)
{
	struct compressed_queue queue = { 0 };
	bool is_whole = read_stream(reader, stream, &queue);
	read_queue(reader, &queue, 0);
	compressed_queue_finish(&queue);
	return is_whole;
}
