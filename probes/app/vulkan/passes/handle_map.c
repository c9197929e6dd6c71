#include "probes/app/vulkan/passes/handle_map.h"

#include "base/util.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static struct vulkan_map_entry **bucket(struct vulkan_map *map, uint64_t handle)
{
	return &map->buckets[handle * GOLDEN_RATIO >> (64 - VULKAN_MAP_BITS)];
}

static struct vulkan_map_entry **find_link(struct vulkan_map *map, uint64_t handle)
{
	struct vulkan_map_entry **link = bucket(map, handle);
	while (*link && (*link)->handle != handle)
		link = &(*link)->next;
	return link;
}

void handle_map_add(struct vulkan_map *map, struct vulkan_map_entry *entry, uint64_t handle)
{
	struct vulkan_map_entry **link = bucket(map, handle);
	*entry = (struct vulkan_map_entry){ handle, *link };
	*link = entry;
}

void *handle_map_find(struct vulkan_map *map, uint64_t handle)
{
	return *find_link(map, handle);
}

void *handle_map_remove(struct vulkan_map *map, uint64_t handle)
{
	struct vulkan_map_entry **link = find_link(map, handle), *entry = *link;
	if (entry)
		*link = entry->next;
	return entry;
}

void handle_map_clear(struct vulkan_map *map, void (*destroy)(void *entry))
{
	for (size_t i = 0; i < ARRAY_LEN(map->buckets); i++) {
		while (map->buckets[i])
			destroy(handle_map_remove(map, map->buckets[i]->handle));
	}
}
