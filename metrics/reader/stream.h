/* Bytes from a file, from memory, or from decompressing another stream. */
#ifndef METRICS_READER_STREAM_H
#define METRICS_READER_STREAM_H

#include <pthread.h>
#include <zstd.h>

#include "metrics/reader/input.h"
#include "metrics/reader/wire.h"

/* All layers together may expand to this much, plus so many times what they came from. */
#define STREAM_FREE_EXPANSION_MIB 32
#define STREAM_MAX_EXPANSION 500

struct byte_stream {
	struct bytes unread; /* the caller moves `next` on */
	enum byte_stream_kind {
		STREAM_MEMORY,
		STREAM_FILE,
		STREAM_DEFLATE, /* in zlib's or gzip's wrapping */
		STREAM_ZSTD,
		STREAM_AHEAD,
	} kind;
	bool is_at_end;
	bool is_damaged; /* compressed data was corrupt or cut short */
	bool is_mid_frame;

	struct trace_input *input;
	struct byte_stream *source;
	uint8_t *buffer;
	size_t capacity;
	struct inflate_state *deflate;
	ZSTD_DStream *zstd;

	size_t wanted_ahead; /* 0 unless `thread` is filling it */
	pthread_t thread;
};

void stream_init_file(struct byte_stream *stream, struct trace_input *input);
void stream_init_memory(struct byte_stream *stream, struct trace_input *input, struct bytes bytes);

/* The bytes of `source`, which another thread fills while these are read. */
void stream_init_ahead(struct byte_stream *stream, struct byte_stream *source);

/* The stream is all zeros, or has expanded something before and then keeps its memory. */
void stream_expand(struct byte_stream *stream, struct byte_stream *source,
		   enum byte_stream_kind kind);
void stream_finish(struct byte_stream *stream);

/* Peeks on another thread, which has the stream and its source until stream_wait. */
void stream_fill_ahead(struct byte_stream *stream, size_t wanted);
void stream_wait(struct byte_stream *stream);

size_t stream_fill(struct byte_stream *stream, size_t wanted);

/*
 * Returns how many bytes `unread` holds, which is less than `wanted` only at the end or after a
 * failure. Earlier pointers into the stream become invalid. Except in a stream of memory,
 * WIRE_PADDING bytes follow them.
 */
static inline size_t stream_peek(struct byte_stream *stream, size_t wanted)
{
	size_t left = bytes_left(stream->unread);
	return left >= wanted ? left : stream_fill(stream, wanted);
}

#endif
