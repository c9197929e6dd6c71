#include "metrics/reader/reader.h"

#include <stdlib.h>

#include "metrics/reader/clocks.h"
#include "metrics/reader/counters.h"
#include "metrics/reader/cursor.h"
#include "metrics/reader/dump.h"
#include "metrics/reader/frames.h"
#include "metrics/reader/keys.h"
#include "metrics/reader/packets.h"
#include "metrics/reader/recordings.h"
#include "metrics/reader/replay.h"
#include "metrics/reader/system.h"
#include "metrics/reader/track_events.h"

/* About what the allocator and the tree add to a map's entry. */
#define ENTRY_OVERHEAD_BYTES 128

void reader_fail(struct reader *reader, const char *format, ...)
{
	if (reader->error)
		return;
	va_list arguments;
	va_start(arguments, format);
	reader->error = xvasprintf(format, arguments);
	va_end(arguments);
}

struct map_entry *reader_enter_slowly(struct reader *reader, struct map *map, struct map_key key,
				      size_t size)
{
	size_t count = map_count(map);
	struct map_entry *entry = map_enter(map, key);
	if (map_count(map) > count) {
		size_t overhead = ENTRY_OVERHEAD_BYTES + (count == 0 ? MAP_RECENT_BYTES : 0);
		reader->run->memory_left -= (int64_t)(overhead + key.length + size);
		entry->value = size ? xcalloc(1, size) : NULL;
	}
	return entry;
}

const char *reader_text(struct reader *reader, struct bytes bytes)
{
	struct map_key key = { .text = (const char *)bytes.next };
	if (key.text)
		key.length = strnlen(key.text, MIN(bytes_left(bytes), READER_MAX_TEXT_BYTES));
	return reader_enter_slowly(reader, &reader->run->texts, key, 0)->key.text;
}

const char *reader_string(struct reader *reader, const char *text)
{
	const uint8_t *start = (const uint8_t *)(text ? text : "");
	return reader_text(reader, (struct bytes){ start, start + strlen((const char *)start) });
}

/* A few bytes of message can ask protobuf-c for a hundred times as much memory. */
static void *allocate_within_limit(void *memory_left, size_t size)
{
	*(int64_t *)memory_left -= (int64_t)size + ENTRY_OVERHEAD_BYTES;
	return *(int64_t *)memory_left < 0 ? NULL : malloc(size);
}

static void release(void *memory_left, void *memory)
{
	(void)memory_left;
	free(memory);
}

void *reader_unpack(struct reader *reader, const ProtobufCMessageDescriptor *type,
		    struct bytes bytes)
{
	int64_t memory_left = reader->run->memory_left;
	ProtobufCAllocator allocator = { allocate_within_limit, release, &memory_left };
	void *message = protobuf_c_message_unpack(type, &allocator, bytes_left(bytes), bytes.next);
	if (memory_left < 0)
		reader->run->memory_left = memory_left;
	return message;
}

void reader_free_message(void *message)
{
	protobuf_c_message_free_unpacked(message, NULL);
}

static bool starts_with(struct stream *stream, const char *magic)
{
	size_t length = strlen(magic);
	return stream_peek(stream, length) >= length &&
	       memcmp(stream->unread.next, magic, length) == 0;
}

static void read_content(struct reader *reader, struct stream *stream)
{
	if (stream_peek(stream, 1) == 0 && !stream->is_damaged)
		reader_fail(reader, "is empty");
	else if (dump_is_next(stream))
		dump_read(reader, stream);
	else if (!packets_read(reader, stream))
		reader->run->truncated = true;
	reader->run->truncated |= stream->is_damaged;
}

static void read_file(struct reader *reader, struct input *input)
{
	struct stream file, expanded;
	stream_init_file(&file, input);
	bool is_gzip = starts_with(&file, "\x1f\x8b");
	if (is_gzip || starts_with(&file, "\x28\xb5\x2f\xfd")) {
		stream_init_expanding(&expanded, &file, is_gzip ? STREAM_DEFLATE : STREAM_ZSTD);
		read_content(reader, &expanded);
		stream_finish(&expanded);
	} else {
		read_content(reader, &file);
	}
	stream_finish(&file);

	/* These two explain whatever else went wrong. */
	if (input->read_error || input->is_bomb) {
		free(reader->error);
		reader->error = NULL;
	}
	if (input->read_error)
		reader_fail(reader, "cannot be read: %s", strerror(input->read_error));
	else if (input->is_bomb)
		reader_fail(reader, "expands to over %d times its size, as a compression bomb does",
			    STREAM_MAX_EXPANSION);
	else if (!reader->is_recognised && reader_has_memory(reader))
		reader_fail(reader, "is neither a Perfetto trace nor a timer dump");
}

static void set_bounds(struct reader *reader)
{
	struct run *run = reader->run;
	system_note_bounds(reader);
	run->last_ns = MAX(reader->last_ns, 0);
	run->origin_ns = MIN(reader->first_ns, run->last_ns);
	run->begin_ns = MAX(run->origin_ns, reader->plan.begin_ns);
	run->end_ns = MAX(run->begin_ns, MIN(run->last_ns, reader->plan.end_ns));
}

void reader_run(struct reader *reader, struct input *input)
{
	reader->run->memory_left = (int64_t)READER_MAX_MEMORY_MIB << 20;
	reader->first_ns = TIME_LIMIT_NS;
	reader->last_ns = NO_TIME;
	sorter_init(&reader->sorter);
	reader->pipeline = pipeline_create(reader);
	reader->clocks = clocks_create();
	reader->counters = counters_create();
	reader->recordings = recordings_create();
	reader->system = system_create();
	reader->track_events = track_events_create();

	read_file(reader, input);
	pipeline_catch_up(reader->pipeline);
	recordings_end(reader);
	set_bounds(reader);
	if (reader_is_ok(reader))
		replay_events(reader);
	cursors_finish(reader);
	keys_assign(reader);
	frames_finish(reader);
	if (reader->sorter.error)
		reader_fail(reader, "needs a temporary file in $TMPDIR to be sorted: %s",
			    strerror(reader->sorter.error));
	if (!reader_is_ok(reader))
		reader_fail(reader, "has more tracks and names than fit in %d MiB",
			    READER_MAX_MEMORY_MIB);

	track_events_destroy(reader->track_events);
	system_destroy(reader->system);
	recordings_destroy(reader->recordings);
	counters_destroy(reader->counters);
	clocks_destroy(reader->clocks);
	pipeline_destroy(reader->pipeline);
	sorter_finish(&reader->sorter);
}
