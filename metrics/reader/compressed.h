/* Compressed packets that follow one another wait here, and are expanded side by side. */
#ifndef METRICS_READER_COMPRESSED_H
#define METRICS_READER_COMPRESSED_H

#include "base/array.h"
#include "metrics/reader/stream.h"

#define COMPRESSED_QUEUE_LENGTH 3
#define COMPRESSED_MAX_COPY_BYTES ((size_t)2 << 20)

/* All zeros is empty. */
struct compressed_queue {
	size_t first, count;
	struct compressed_packet {
		struct array copy;
		struct byte_stream compressed, expanded;
	} packets[COMPRESSED_QUEUE_LENGTH];
};

void compressed_queue_finish(struct compressed_queue *queue);

/* It must not be full. Only the bytes of a packet that is too large to copy must last. */
void compressed_queue_add(struct compressed_queue *queue, struct trace_input *input,
			  struct bytes bytes, enum byte_stream_kind kind);

/* It must not be empty. Returns the content of the oldest, which lasts until another is added. */
struct byte_stream *compressed_queue_take(struct compressed_queue *queue);

#endif
