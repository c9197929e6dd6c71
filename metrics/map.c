#include "metrics/map.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

/* A balanced tree, since keys come from files and could be chosen to collide in a hash. */
static int compare_keys(const void *left, const void *right)
{
	const struct map_key *a = left, *b = right;
	if (a->a != b->a)
		return a->a < b->a ? -1 : 1;
	if (a->b != b->b)
		return a->b < b->b ? -1 : 1;
	if (a->length != b->length)
		return a->length < b->length ? -1 : 1;
	return a->length ? memcmp(a->text, b->text, a->length) : 0;
}

struct map_entry *map_search(const struct map *map, struct map_key key)
{
	struct map_entry **node = tfind(&key, &map->root, compare_keys);
	if (node)
		map->recent[map_hash(key)] = *node;
	return node ? *node : NULL;
}

struct map_entry *map_enter(struct map *map, struct map_key key)
{
	struct map_entry *entry = map_search(map, key);
	if (entry)
		return entry;

	if (!map->recent)
		map->recent = xcalloc(1, MAP_RECENT_BYTES);
	entry = xcalloc(1, sizeof(*entry) + key.length + 1);
	entry->key = key;
	entry->key.text = (char *)(entry + 1);
	if (key.length)
		memcpy(entry + 1, key.text, key.length);
	or_exit(tsearch(entry, &map->root, compare_keys));
	array_add_pointer(&map->entries, entry);
	return entry;
}

size_t map_count(const struct map *map)
{
	return array_count(&map->entries, struct map_entry *);
}

void map_finish(struct map *map, void (*destroy)(void *value))
{
	array_for_each(struct map_entry *, entry, &map->entries) {
		if (destroy)
			destroy((*entry)->value);
	}
	tdestroy(map->root, free);
	array_finish(&map->entries);
	free(map->recent);
	*map = (struct map){ 0 };
}

void map_destroy_array(void *array)
{
	array_finish(array);
	free(array);
}
