/* Bytes from a file, from memory, or from decompressing another stream. */
#ifndef METRICS_READER_STREAM_H
#define METRICS_READER_STREAM_H

#define ZLIB_CONST
#include <zlib.h>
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
	} kind;
	bool is_at_end;
	bool is_damaged; /* compressed data was corrupt or cut short */
	bool is_mid_frame;

	struct trace_input *input;
	struct byte_stream *source;
	uint8_t *buffer;
	size_t capacity;
	z_stream deflate;
	ZSTD_DStream *zstd;
};

void stream_init_file(struct byte_stream *stream, struct trace_input *input);
void stream_init_memory(struct byte_stream *stream, struct trace_input *input, struct bytes bytes);
void stream_init_expanding(struct byte_stream *stream, struct byte_stream *source,
			   enum byte_stream_kind kind);
void stream_finish(struct byte_stream *stream);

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
