/*
 * Allocation that counts against a run's memory limit, since a small file can ask for a lot. Both
 * threads may use it, but only the first may store texts.
 */
#ifndef METRICS_READER_STORE_H
#define METRICS_READER_STORE_H

#include <protobuf-c/protobuf-c.h>

#include "metrics/reader/wire.h"
#include "metrics/run.h"

#define STORE_MAX_MEMORY_MIB 1024
#define STORE_MAX_TEXT_BYTES 4096

/* Once the limit has been seen to be passed, no freeing makes up for it. */
static inline bool store_has_memory(struct run *run)
{
	if (likely(run->memory_left >= 0))
		return true;
	run->memory_left = INT64_MIN / 2;
	return false;
}

struct map_entry *store_enter_slowly(struct run *run, struct map *map, struct map_key key,
				     size_t size);

/* A key's value, which is `size` zeroed bytes if it is new. It counts against the memory limit. */
ALWAYS_INLINE void *store_enter(struct run *run, struct map *map, struct map_key key, size_t size)
{
	const struct map_entry *entry = map_find_recent(map, key);
	return (entry ? entry : store_enter_slowly(run, map, key, size))->value;
}

/* The same, but NULL for a new key once the map has `most`. */
ALWAYS_INLINE void *store_enter_up_to(struct run *run, struct map *map, struct map_key key,
				      size_t size, size_t most)
{
	void *value = map_find(map, key);
	return value || map_count(map) >= most ? value : store_enter(run, map, key, size);
}

static inline struct map_key store_text_key(struct bytes text)
{
	return (struct map_key){ .text = (const char *)text.next,
				 .length = MIN(bytes_left(text), STORE_MAX_TEXT_BYTES) };
}

/* The run's one copy of a text, so that equal texts are equal pointers. */
const char *store_text(struct run *run, struct bytes bytes);
const char *store_span(struct run *run, const char *text, size_t length);
const char *store_string(struct run *run, const char *text);

/* For rare messages. Returns NULL for a malformed one. Free it with store_free_message. */
void *store_unpack(struct run *run, const ProtobufCMessageDescriptor *type, struct bytes bytes);
void store_free_message(void *message);

#endif
