#include "daemon/inventory.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "daemon/abandoned_thread.h"
#include "daemon/fingerprint.h"
#include "probes/probe.h"

#define RESCAN_NS (2 * NS_PER_S)
#define ATTACH_PATIENCE_NS (10 * NS_PER_S)
#define MAX_SLOTS (4 * MAX_GPUS)

/* A bus address that has had a GPU. Its place in the array is the GPU's id. */
struct slot {
	struct gpu_identity identity;
	bool is_present;
	bool is_renewed; /* it stayed, and is only being attached again */
	char *fingerprint;
	struct array switches; /* char *, the paths of those that were ever in its way */
	struct sampled_device *device;
	struct attachment *attachment;
	struct array counter_names; /* struct counter_name */
};

struct counter_name {
	char *name;
	uint32_t id;
};

struct attachment {
	pthread_t thread;
	struct gpu *gpu;
	int64_t started_ns;
	bool is_outdated;
	atomic_bool is_done;
};

struct inventory {
	device_handler handler;
	void *data;
	struct loop_watch *timer;
	struct array slots; /* struct slot */
	struct array devices;
	struct sampled_device *system;
	struct array holds;   /* struct inventory_hold * */
	struct array waiting; /* the holds whose `ready` is still to be called */
	int64_t next_scan_ns;
	uint32_t last_counter_id;
};

static uint32_t slot_id(const struct inventory *inventory, const struct slot *slot)
{
	return (uint32_t)(slot - (const struct slot *)inventory->slots.data);
}

static void set_device(struct inventory *inventory, struct slot *slot,
		       struct sampled_device *device)
{
	struct sampled_device *previous = slot->device;
	slot->device = device;
	inventory->devices.size = 0;
	array_for_each(struct slot, other, &inventory->slots) {
		if (other->device)
			array_add_pointer(&inventory->devices, other->device);
	}

	if (previous) {
		inventory->handler(inventory->data, previous, false, slot->is_present);
		device_unref(previous);
	}
	if (device)
		inventory->handler(inventory->data, device, true, slot->is_renewed);
}

static void take_fingerprint(struct slot *slot)
{
	free(slot->fingerprint);
	slot->fingerprint = fingerprint_take(&slot->identity, &slot->switches);
}

static void learn_switches(struct slot *slot, const struct gpu *gpu)
{
	array_for_each(const struct obstacle, obstacle, &gpu->obstacles) {
		bool is_new = obstacle->switch_path != NULL;
		array_for_each(char *, known, &slot->switches)
			is_new = is_new && strcmp(*known, obstacle->switch_path) != 0;
		if (is_new) {
			array_add_pointer(&slot->switches, xstrdup(obstacle->switch_path));
			take_fingerprint(slot);
		}
	}
}

static void *attach(void *data)
{
	struct attachment *attachment = data;
	probes_attach(attachment->gpu);
	atomic_store(&attachment->is_done, true);
	return NULL;
}

static void start_attaching(struct inventory *inventory, struct slot *slot)
{
	struct attachment *attachment = xcalloc(1, sizeof(*attachment));
	take_fingerprint(slot);
	attachment->gpu = gpu_create(slot_id(inventory, slot), &slot->identity);
	attachment->started_ns = clock_now_ns();
	if (pthread_create(&attachment->thread, NULL, attach, attachment) == 0) {
		slot->attachment = attachment;
	} else {
		gpu_destroy(attachment->gpu);
		free(attachment);
	}
}

/* Returns how long it is worth waiting before asking again, or 0. */
static int64_t collect_attachment(struct inventory *inventory, struct slot *slot)
{
	struct attachment *attachment = slot->attachment;
	if (atomic_load(&attachment->is_done)) {
		pthread_join(attachment->thread, NULL);
		slot->attachment = NULL;
		slot->is_renewed |= slot->device != NULL;
		learn_switches(slot, attachment->gpu);
		if (attachment->is_outdated)
			gpu_destroy(attachment->gpu);
		set_device(inventory, slot,
			   attachment->is_outdated ? NULL : device_create(attachment->gpu));
		free(attachment);
		return 0;
	}

	int64_t waited_ns = clock_now_ns() - attachment->started_ns;
	if (waited_ns < ATTACH_PATIENCE_NS)
		return MAX(waited_ns / 16, 1);
	if (!slot->device && slot->is_present) {
		struct gpu *stand_in = gpu_create(slot_id(inventory, slot), &slot->identity);
		gpu_add_obstacle(stand_in, "driver", "look for a GPU hang in `dmesg`",
				 "the driver does not answer");
		set_device(inventory, slot, device_create(stand_in));
	}
	return 0;
}

static void vacate(struct inventory *inventory, struct slot *slot, bool is_present)
{
	slot->is_present = slot->is_renewed = is_present;
	if (slot->attachment)
		slot->attachment->is_outdated = true;
	set_device(inventory, slot, NULL);
}

static bool is_still_there(const struct slot *slot, const struct array *found)
{
	const struct gpu_identity *known = &slot->identity;
	array_for_each(const struct gpu_identity, identity, found) {
		if (strcmp(identity->bus_id, known->bus_id) == 0)
			return strcmp(identity->driver, known->driver) == 0 &&
			       strcmp(identity->device_dir, known->device_dir) == 0 &&
			       strcmp(identity->node, known->node) == 0;
	}
	return false;
}

static bool has_changed(const struct slot *slot)
{
	char *fingerprint = fingerprint_take(&slot->identity, &slot->switches);
	bool differs = strcmp(fingerprint, slot->fingerprint) != 0;
	free(fingerprint);
	return differs;
}

static struct slot *slot_for(struct inventory *inventory, const struct gpu_identity *identity)
{
	array_for_each(struct slot, slot, &inventory->slots) {
		if (strcmp(slot->identity.bus_id, identity->bus_id) == 0)
			return slot;
	}
	if (array_count(&inventory->slots, struct slot) == MAX_SLOTS)
		return NULL;
	return array_add(&inventory->slots, sizeof(struct slot));
}

static void scan(struct inventory *inventory)
{
	struct array found = { 0 };
	probes_discover(&found);
	array_for_each(struct slot, slot, &inventory->slots) {
		if (slot->is_present && !is_still_there(slot, &found))
			vacate(inventory, slot, false);
		else if (slot->device && has_changed(slot))
			vacate(inventory, slot, true);
	}
	array_for_each(const struct gpu_identity, identity, &found) {
		struct slot *slot = slot_for(inventory, identity);
		if (slot) {
			slot->identity = *identity;
			slot->is_present = true;
		}
	}
	array_finish(&found);
	inventory->next_scan_ns = clock_now_ns() + RESCAN_NS;
}

static void update(void *data, uint32_t events)
{
	(void)events;
	struct inventory *inventory = data;
	if (clock_now_ns() >= inventory->next_scan_ns)
		scan(inventory);
	if (!inventory->system) {
		struct array sources = { 0 };
		probes_attach_system(&sources);
		inventory->system = device_create_system(&sources);
	}

	int64_t wait_ns = 0;
	array_for_each(struct slot, slot, &inventory->slots) {
		int64_t slot_wait_ns = slot->attachment ? collect_attachment(inventory, slot) : 0;
		if (slot->is_present && !slot->device && !slot->attachment) {
			start_attaching(inventory, slot);
			slot_wait_ns = slot->attachment != NULL;
		}
		wait_ns = MAX(wait_ns, slot_wait_ns);
	}
	timer_set(inventory->timer, wait_ns ? clock_now_ns() + wait_ns : inventory->next_scan_ns);

	while (!wait_ns && inventory->waiting.size) {
		struct inventory_hold *hold = *(struct inventory_hold **)inventory->waiting.data;
		array_remove_pointer(&inventory->waiting, hold);
		hold->ready(hold->data);
	}
}

struct inventory *inventory_create(struct loop *loop, device_handler handler, void *data)
{
	struct inventory *inventory = xcalloc(1, sizeof(*inventory));
	inventory->handler = handler;
	inventory->data = data;
	inventory->timer = loop_timer(loop, update, inventory);
	return inventory;
}

void inventory_destroy(struct inventory *inventory)
{
	if (!inventory)
		return;
	array_for_each(struct slot, slot, &inventory->slots) {
		vacate(inventory, slot, false);
		if (slot->attachment)
			collect_attachment(inventory, slot);
		if (slot->attachment)
			thread_abandon(slot->attachment->thread, slot->attachment);
		array_for_each(struct counter_name, counter, &slot->counter_names)
			free(counter->name);
		array_finish(&slot->counter_names);
		array_for_each(char *, path, &slot->switches)
			free(*path);
		array_finish(&slot->switches);
		free(slot->fingerprint);
	}
	device_unref(inventory->system);
	watch_destroy(inventory->timer);
	array_finish(&inventory->slots);
	array_finish(&inventory->devices);
	array_finish(&inventory->holds);
	array_finish(&inventory->waiting);
	free(inventory);
}

/* A device with a thread that hangs in it is kept, so that the threads cannot pile up. */
static void let_go_if_unheld(struct inventory *inventory)
{
	if (inventory->holds.size)
		return;
	timer_set(inventory->timer, 0);
	array_for_each(struct slot, slot, &inventory->slots) {
		if (!slot->device || slot->device->users == 1)
			vacate(inventory, slot, false);
	}
	if (inventory->system && inventory->system->users == 1) {
		device_unref(inventory->system);
		inventory->system = NULL;
	}
}

void inventory_hold(struct inventory *inventory, struct inventory_hold *hold)
{
	let_go_if_unheld(inventory);
	array_add_pointer(&inventory->holds, hold);
	if (!hold->ready)
		return;
	array_add_pointer(&inventory->waiting, hold);
	inventory->next_scan_ns = 0;
	timer_set(inventory->timer, clock_now_ns());
}

void inventory_release(struct inventory *inventory, struct inventory_hold *hold)
{
	array_remove_pointer(&inventory->waiting, hold);
	array_remove_pointer(&inventory->holds, hold);
	let_go_if_unheld(inventory);
}

const struct array *inventory_devices(const struct inventory *inventory)
{
	return &inventory->devices;
}

struct sampled_device *inventory_system(const struct inventory *inventory)
{
	return inventory->system;
}

uint32_t inventory_counter_id(struct inventory *inventory, uint32_t gpu_id, const char *name)
{
	struct slot *slot = (struct slot *)inventory->slots.data + gpu_id;
	array_for_each(const struct counter_name, counter, &slot->counter_names) {
		if (counter->name[0] == name[0] && strcmp(counter->name, name) == 0)
			return counter->id;
	}
	struct counter_name counter = { xstrdup(name), ++inventory->last_counter_id };
	array_append(&slot->counter_names, &counter, sizeof(counter));
	return counter.id;
}
