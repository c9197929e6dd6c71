#include "metrics/reader/stream.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <zstd_errors.h>

#include "base/util.h"

/* Small enough to still be in the processor's cache when it is decoded. */
#define CHUNK_BYTES ((size_t)64 << 10)

/* Enough that starting a thread or a decompressor for it costs little. */
#define EXPANDED_CHUNK_BYTES ((size_t)1 << 20)

#define GZIP_FIRST_BYTE 0x1f

/* ISA-L loses its place in a header that comes in pieces. Its extra field may take 64 KiB. */
#define GZIP_HEADER_BYTES ((size_t)72 << 10)

void stream_init_file(struct byte_stream *stream, struct trace_input *input)
{
	*stream = (struct byte_stream){ .kind = STREAM_FILE, .input = input };
}

void stream_init_memory(struct byte_stream *stream, struct trace_input *input, struct bytes bytes)
{
	*stream = (struct byte_stream){ .unread = bytes, .is_at_end = true, .input = input };
}

void stream_init_ahead(struct byte_stream *stream, struct byte_stream *source)
{
	*stream = (struct byte_stream){ .kind = STREAM_AHEAD,
					.input = source->input,
					.source = source };
}

void stream_expand(struct byte_stream *stream, struct byte_stream *source,
		   enum byte_stream_kind kind)
{
	stream->unread = (struct bytes){ 0 };
	stream->kind = kind;
	stream->is_at_end = stream->is_damaged = stream->is_mid_frame = false;
	stream->input = source->input;
	stream->source = source;
	if (kind == STREAM_DEFLATE && !stream->deflate)
		stream->deflate = xcalloc(1, sizeof(*stream->deflate));
	if (kind == STREAM_ZSTD && !stream->zstd)
		stream->zstd = or_exit(ZSTD_createDStream());
	if (kind == STREAM_ZSTD)
		ZSTD_initDStream(stream->zstd);
}

void stream_finish(struct byte_stream *stream)
{
	stream_wait(stream);
	ZSTD_freeDStream(stream->zstd);
	free(stream->deflate);
	free(stream->buffer);
}

static size_t expand_deflate(struct byte_stream *stream, struct bytes *in, uint8_t *into,
			     size_t room)
{
	struct inflate_state *state = stream->deflate;
	/* gzip files can be concatenated. */
	if (!stream->is_mid_frame) {
		isal_inflate_init(state);
		state->crc_flag = *in->next == GZIP_FIRST_BYTE ? ISAL_GZIP : ISAL_ZLIB;
	}
	state->next_in = (uint8_t *)in->next;
	state->avail_in = (uint32_t)bytes_left(*in);
	state->next_out = into;
	state->avail_out = (uint32_t)room;
	stream->is_damaged = isal_inflate(state) != ISAL_DECOMP_OK;
	stream->is_mid_frame = state->block_state != ISAL_BLOCK_FINISH;
	in->next = state->next_in;
	return room - state->avail_out;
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
		size_t available =
			stream_peek(stream->source, stream->is_mid_frame ? 1 : GZIP_HEADER_BYTES);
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

static void *fill_ahead(void *data)
{
	struct byte_stream *stream = data;
	stream_peek(stream, stream->wanted_ahead);
	return NULL;
}

void stream_fill_ahead(struct byte_stream *stream, size_t wanted)
{
	stream->wanted_ahead = wanted;
	if (stream->is_at_end || pthread_create(&stream->thread, NULL, fill_ahead, stream) != 0)
		stream->wanted_ahead = 0;
}

void stream_wait(struct byte_stream *stream)
{
	if (stream->wanted_ahead)
		pthread_join(stream->thread, NULL);
	stream->wanted_ahead = 0;
}

static size_t take_from_ahead(struct byte_stream *stream, uint8_t *into, size_t room)
{
	struct byte_stream *source = stream->source;
	stream_wait(source);
	size_t available = stream_peek(source, 1), size = MIN(available, room);
	memcpy(into, source->unread.next, size);
	source->unread.next += size;
	stream->is_damaged = source->is_damaged;
	stream_fill_ahead(source, room);
	return size;
}

size_t stream_fill(struct byte_stream *stream, size_t wanted)
{
	size_t size = bytes_left(stream->unread);
	if (stream->is_at_end)
		return size;
	if (size > 0)
		memmove(stream->buffer, stream->unread.next, size);

	size_t room = stream->kind == STREAM_FILE ? CHUNK_BYTES : EXPANDED_CHUNK_BYTES;
	while (size < wanted && !stream->is_at_end) {
		/* The buffer grows with the data that comes, not with what a length promises. */
		if (stream->capacity < size + room) {
			stream->capacity = 2 * (size + room);
			stream->buffer =
				xreallocarray(stream->buffer, stream->capacity + WIRE_PADDING, 1);
		}
		uint8_t *into = stream->buffer + size;
		size_t added = stream->kind == STREAM_FILE ? input_take(stream->input, into, room)
			       : stream->kind == STREAM_AHEAD ? take_from_ahead(stream, into, room)
							      : expand(stream, into, room);
		stream->is_at_end = added == 0;
		size += added;
	}
	memset(stream->buffer + size, 0, WIRE_PADDING);
	stream->unread = (struct bytes){ stream->buffer, stream->buffer + size };
	return size;
}
