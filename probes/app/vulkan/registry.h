/*
 * Finds the layer's state for an instance or a device, from its handle or that of a child such as
 * a queue. They all start with the same pointer, to the loader's table. Finding takes no lock.
 */
#ifndef PROBES_APP_VULKAN_REGISTRY_H
#define PROBES_APP_VULKAN_REGISTRY_H

struct vulkan_registration;

/* Is made before the object, so that nothing can fail afterwards. NULL without memory. */
struct vulkan_registration *registry_reserve(void *state);
void registry_publish(struct vulkan_registration *registration, const void *handle);

/* Must precede the object's destruction, after which another may be given the same table. */
void registry_remove(struct vulkan_registration *registration);

void *registry_find(const void *handle);

#endif
