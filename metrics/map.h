/*
 * Pointers by a key of two numbers and a text. All zeros is an empty map. Finding a key writes to
 * the map, so two threads may not even read one together.
 */
#ifndef METRICS_MAP_H
#define METRICS_MAP_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/array.h"
#include "metrics/bits.h"

struct map_key {
	uint64_t a, b;
	const char *text; /* need not end with a zero */
	size_t length;
};

#define MAP_KEY(first, second) ((struct map_key){ .a = (uint64_t)(first), .b = (uint64_t)(second) })

/* NULL is as an empty text. */
static inline struct map_key map_text_key(const char *text)
{
	return (struct map_key){ .text = text, .length = text ? strlen(text) : 0 };
}

struct map_entry {
	struct map_key key; /* its text is the map's own copy, and ends with a zero */
	void *value;
};

#define MAP_RECENT_BITS 8

/* What a map's first entry costs more than the others. */
#define MAP_RECENT_BYTES (sizeof(struct map_entry *) << MAP_RECENT_BITS)

struct map {
	void *root;
	struct map_entry **recent; /* by a hash of the key: the latest found, ahead of the tree */
	struct array entries;      /* struct map_entry *, oldest first */
};

ALWAYS_INLINE uint64_t map_hash(struct map_key key)
{
	const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
	uint64_t hash = key.a + key.b * 0x10003;
	for (size_t at = 0; at + sizeof(hash) <= key.length; at += sizeof(hash)) {
		uint64_t word;
		memcpy(&word, key.text + at, sizeof(word));
		hash = hash * golden_ratio + word;
	}
	return hash * golden_ratio >> (64 - MAP_RECENT_BITS);
}

/* Returns NULL unless the key was lately found. */
ALWAYS_INLINE struct map_entry *map_find_recent(const struct map *map, struct map_key key)
{
	struct map_entry *entry = map->root ? map->recent[map_hash(key)] : NULL;
	bool is_same = entry && entry->key.a == key.a && entry->key.b == key.b &&
		       entry->key.length == key.length &&
		       (key.length == 0 || memcmp(entry->key.text, key.text, key.length) == 0);
	return is_same ? entry : NULL;
}

struct map_entry *map_search(const struct map *map, struct map_key key);

/* Returns NULL for a key that is not there. */
ALWAYS_INLINE void *map_find(const struct map *map, struct map_key key)
{
	struct map_entry *entry = map_find_recent(map, key);
	if (!entry && map->root)
		entry = map_search(map, key);
	return entry ? entry->value : NULL;
}

/* Returns the key's entry, whose value is NULL if it is new. */
struct map_entry *map_enter(struct map *map, struct map_key key);

size_t map_count(const struct map *map);

/* Passes each value to `destroy`, unless that is NULL, and leaves an empty map. */
void map_finish(struct map *map, void (*destroy)(void *value));

/* A `destroy` for values that are a struct array. */
void map_destroy_array(void *array);

#endif
