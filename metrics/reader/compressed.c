#include "metrics/reader/compressed.h"

/* A smaller packet is expanded sooner than a thread starts. */
#define LEAST_THREADED_BYTES ((size_t)16 << 10)

/* The rest of a larger packet is expanded as it is read. */
#define AHEAD_BYTES ((size_t)2 << 20)

void compressed_queue_finish(struct compressed_queue *queue)
{
	for (size_t i = 0; i < COMPRESSED_QUEUE_LENGTH; i++) {
		stream_finish(&queue->packets[i].expanded);
		array_finish(&queue->packets[i].copy);
	}
}

void compressed_queue_add(struct compressed_queue *queue, struct trace_input *input,
			  struct bytes bytes, enum byte_stream_kind kind)
{
	struct compressed_packet *packet =
		&queue->packets[(queue->first + queue->count++) % COMPRESSED_QUEUE_LENGTH];
	size_t size = bytes_left(bytes);
	if (size <= COMPRESSED_MAX_COPY_BYTES) {
		packet->copy.size = 0;
		array_append(&packet->copy, bytes.next, size);
		const uint8_t *copy = packet->copy.data;
		bytes = (struct bytes){ copy, size ? copy + size : copy };
	}
	stream_init_memory(&packet->compressed, input, bytes);
	stream_expand(&packet->expanded, &packet->compressed, kind);
	if (size >= LEAST_THREADED_BYTES)
		stream_fill_ahead(&packet->expanded, AHEAD_BYTES);
}

struct byte_stream *compressed_queue_take(struct compressed_queue *queue)
{
	struct byte_stream *expanded = &queue->packets[queue->first].expanded;
	queue->first = (queue->first + 1) % COMPRESSED_QUEUE_LENGTH;
	queue->count--;
	stream_wait(expanded);
	return expanded;
}
