#include "metrics/reader/stream.h"

#include <stdlib.h>
#include <zstd_errors.h>

#include "base/util.h"

/* Small enough to still be in the processor's cache when it is decoded. */
#define CHUNK_BYTES ((size_t)64 << 10)

#define ACCEPT_ZLIB_OR_GZIP (MAX_WBITS + 32)

void stream_init_file(struct byte_stream *stream, struct trace_input *input)
{
	*stream = (struct byte_stream){ .kind = STREAM_FILE, .input = input };
}

void stream_init_memory(struct byte_stream *stream, struct trace_input *input, struct bytes bytes)
{
	*stream = (struct byte_stream){ .unread = bytes, .is_at_end = true, .input = input };
}

void stream_init_expanding(struct byte_stream *stream, struct byte_stream *source,
			   enum byte_stream_kind kind)
{
	*stream = (struct byte_stream){ .kind = kind, .input = source->input, .source = source };
	if (kind == STREAM_ZSTD)
		stream->zstd = or_exit(ZSTD_createDStream());
	else if (inflateInit2(&stream->deflate, ACCEPT_ZLIB_OR_GZIP) != Z_OK)
		exit_out_of_memory();
}

void stream_finish(struct byte_stream *stream)
{
	if (stream->kind == STREAM_DEFLATE)
		inflateEnd(&stream->deflate);
	ZSTD_freeDStream(stream->zstd);
	free(stream->buffer);
}

static size_t expand_deflate(struct byte_stream *stream, struct bytes *in, uint8_t *into,
			     size_t room)
{
	z_stream *z = &stream->deflate;
	z->next_in = in->next;
	z->avail_in = (uInt)bytes_left(*in);
	z->next_out = into;
	z->avail_out = (uInt)room;
	int result = inflate(z, Z_NO_FLUSH);
	in->next = z->next_in;
	stream->is_mid_frame = result != Z_STREAM_END;
	if (result == Z_STREAM_END)
		inflateReset(z); /* gzip files can be concatenated */
	else if (result == Z_MEM_ERROR)
		exit_out_of_memory();
	else if (result != Z_OK && result != Z_BUF_ERROR)
		stream->is_damaged = true;
	return room - z->avail_out;
}

static size_t expand_zstd(struct byte_stream *stream, struct bytes *in, uint8_t *into, size_t room)
{
	ZSTD_inBuffer from = { in->next, bytes_left(*in), 0 };
	ZSTD_outBuffer to = { into, room, 0 };
	size_t result = ZSTD_decompressStream(stream->zstd, &to, &from);
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		exit_out_of_memory();
	if (from.pos > 0)
		in->next += from.pos;
	stream->is_mid_frame = result != 0;
	stream->is_damaged = ZSTD_isError(result);
	return to.pos;
}

static size_t expand(struct byte_stream *stream, uint8_t *into, size_t room)
{
	struct trace_input *input = stream->input;
	size_t size = 0;
	while (size == 0 && !stream->is_damaged && !input->is_bomb) {
		size_t available = stream_peek(stream->source, 1);
		if (available == 0 && !stream->is_mid_frame)
			break;
		struct bytes *in = &stream->source->unread;
		size = stream->kind == STREAM_ZSTD ? expand_zstd(stream, in, into, room)
						   : expand_deflate(stream, in, into, room);
		input->bytes_compressed += available - bytes_left(*in);
		if (size == 0 && available == 0 && stream->is_mid_frame)
			stream->is_damaged = true;
	}
	input->bytes_expanded += size;
	uint64_t origin_bytes = MIN(input->bytes_compressed, input->bytes_read);
	if (input->bytes_expanded >
	    (STREAM_FREE_EXPANSION_MIB << 20) + STREAM_MAX_EXPANSION * origin_bytes)
		input->is_bomb = true;
	return size;
}

size_t stream_fill(struct byte_stream *stream, size_t wanted)
{
	size_t size = bytes_left(stream->unread);
	if (stream->is_at_end)
		return size;
	if (size > 0)
		memmove(stream->buffer, stream->unread.next, size);

	while (size < wanted && !stream->is_at_end) {
		/* The buffer grows with the data that comes, not with what a length promises. */
		if (stream->capacity < size + CHUNK_BYTES) {
			stream->capacity = 2 * (size + CHUNK_BYTES);
			stream->buffer =
				xreallocarray(stream->buffer, stream->capacity + WIRE_PADDING, 1);
		}
		uint8_t *into = stream->buffer + size;
		size_t added = stream->kind == STREAM_FILE
				       ? input_take(stream->input, into, CHUNK_BYTES)
				       : expand(stream, into, CHUNK_BYTES);
		stream->is_at_end = added == 0;
		size += added;
	}
	memset(stream->buffer + size, 0, WIRE_PADDING);
	stream->unread = (struct bytes){ stream->buffer, stream->buffer + size };
	return size;
}
