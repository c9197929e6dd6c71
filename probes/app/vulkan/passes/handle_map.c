#include "probes/app/vulkan/passes/handle_map.h"

#include "base/util.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* Returns with the map locked. For a handle that is not there, the link is a bucket's last. */
static struct vulkan_map_entry **lock_and_find(struct vulkan_map *map, uint64_t handle)
{
	pthread_mutex_lock(&map->mutex);
	struct vulkan_map_entry **link =
		&map->buckets[handle * GOLDEN_RATIO >> (64 - VULKAN_MAP_BITS)];
	while (*link && (*link)->handle != handle)
		link = &(*link)->next;
	return link;
}

void handle_map_add(struct vulkan_map *map, struct vulkan_map_entry *entry, uint64_t handle)
{
	struct vulkan_map_entry **link = lock_and_find(map, handle);
	*entry = (struct vulkan_map_entry){ handle, *link };
	*link = entry;
	pthread_mutex_unlock(&map->mutex);
}

void *handle_map_find(struct vulkan_map *map, uint64_t handle)
{
	struct vulkan_map_entry *entry = *lock_and_find(map, handle);
	pthread_mutex_unlock(&map->mutex);
	return entry;
}

void *handle_map_remove(struct vulkan_map *map, uint64_t handle)
{
	struct vulkan_map_entry **link = lock_and_find(map, handle), *entry = *link;
	if (entry)
		*link = entry->next;
	pthread_mutex_unlock(&map->mutex);
	return entry;
}

void handle_map_finish(struct vulkan_map *map, void (*destroy)(void *entry))
{
	for (size_t i = 0; i < ARRAY_LEN(map->buckets); i++) {
		while (map->buckets[i])
			destroy(handle_map_remove(map, map->buckets[i]->handle));
	}
	pthread_mutex_destroy(&map->mutex);
}
