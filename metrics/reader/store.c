#include "metrics/reader/store.h"

#include <stdlib.h>

/* About what the allocator and the tree add to a map's entry. */
#define ENTRY_OVERHEAD_BYTES 128

struct map_entry *store_enter_slowly(struct run *run, struct map *map, struct map_key key,
				     size_t size)
{
	size_t count = map_count(map);
	struct map_entry *entry = map_enter(map, key);
	if (map_count(map) > count) {
		size_t overhead = ENTRY_OVERHEAD_BYTES + (count == 0 ? MAP_RECENT_BYTES : 0);
		run->memory_left -= (int64_t)(overhead + key.length + size);
		entry->value = size ? xcalloc(1, size) : NULL;
	}
	return entry;
}

const char *store_text(struct run *run, struct bytes bytes)
{
	return store_span(run, (const char *)bytes.next, bytes_left(bytes));
}

const char *store_span(struct run *run, const char *text, size_t length)
{
	struct map_key key = { .text = text,
			       .length = text ? strnlen(text, MIN(length, STORE_MAX_TEXT_BYTES))
					      : 0 };
	return store_enter_slowly(run, &run->texts, key, 0)->key.text;
}

const char *store_string(struct run *run, const char *text)
{
	return store_span(run, text, STORE_MAX_TEXT_BYTES);
}

/* A few bytes of message can ask protobuf-c for a hundred times as much memory. */
static void *allocate_within_limit(void *memory_left, size_t size)
{
	*(int64_t *)memory_left -= (int64_t)size + ENTRY_OVERHEAD_BYTES;
	return *(int64_t *)memory_left < 0 ? NULL : xreallocarray(NULL, size, 1);
}

static void release(void *memory_left, void *memory)
{
	(void)memory_left;
	free(memory);
}

void *store_unpack(struct run *run, const ProtobufCMessageDescriptor *type, struct bytes bytes)
{
	int64_t memory_left = run->memory_left;
	ProtobufCAllocator allocator = { allocate_within_limit, release, &memory_left };
	void *message = protobuf_c_message_unpack(type, &allocator, bytes_left(bytes), bytes.next);
	if (memory_left < 0)
		run->memory_left = memory_left;
	return message;
}

void store_free_message(void *message)
{
	protobuf_c_message_free_unpacked(message, NULL);
}
