#include "probes/app/vulkan/registry.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Entries are used again but never freed, since other threads walk the list at any time. */
struct vulkan_registration {
	_Atomic(void *) key;
	_Atomic(void *) state; /* NULL in a free entry */
	struct vulkan_registration *next;
};

static _Atomic(struct vulkan_registration *) first;

struct vulkan_registration *registry_reserve(void *state)
{
	struct vulkan_registration *entry;
	for (entry = first; entry; entry = entry->next) {
		if (atomic_compare_exchange_strong(&entry->state, &(void *){ NULL }, state))
			return entry;
	}
	entry = calloc(1, sizeof(*entry));
	if (!entry)
		return NULL;
	entry->state = state;
	while (!atomic_compare_exchange_weak(&first, &entry->next, entry))
		continue;
	return entry;
}

void registry_publish(struct vulkan_registration *registration, const void *handle)
{
	registration->key = *(void *const *)handle;
}

void registry_remove(struct vulkan_registration *registration)
{
	registration->key = NULL;
	registration->state = NULL;
}

void *registry_find(const void *handle)
{
	const void *key = *(void *const *)handle;
	struct vulkan_registration *entry = first;
	while (entry && entry->key != key)
		entry = entry->next;
	return entry ? entry->state : NULL;
}
