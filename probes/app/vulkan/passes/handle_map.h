/* A hash table from Vulkan handles to structures that start with an entry. */
#ifndef PROBES_APP_VULKAN_PASSES_HANDLE_MAP_H
#define PROBES_APP_VULKAN_PASSES_HANDLE_MAP_H

#include <pthread.h>
#include <stdint.h>

#define VULKAN_MAP_BITS 12

struct vulkan_map_entry {
	uint64_t handle;
	struct vulkan_map_entry *next;
};

/* Any thread may use it. It never allocates, so adding cannot fail. */
struct vulkan_map {
	pthread_mutex_t mutex; /* the owner initializes it, and zeroes the rest */
	struct vulkan_map_entry *buckets[1 << VULKAN_MAP_BITS];
};

void handle_map_add(struct vulkan_map *map, struct vulkan_map_entry *entry, uint64_t handle);

/* Both return the entry, or NULL. */
void *handle_map_find(struct vulkan_map *map, uint64_t handle);
void *handle_map_remove(struct vulkan_map *map, uint64_t handle);

/* Hands each entry to `destroy`. */
void handle_map_finish(struct vulkan_map *map, void (*destroy)(void *entry));

#endif
