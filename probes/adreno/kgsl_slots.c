#include "probes/adreno/kgsl_slots.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "probes/adreno/hardware.h"
#include "probes/linux/node.h"

#define RESERVE_AGAIN_NS NS_PER_S

struct kgsl_slot *kgsl_slots_find(const struct kgsl_slots *slots, uint32_t tag)
{
	for (size_t i = 0; i < slots->count; i++) {
		if (slots->slots[i].tag == tag)
			return &slots->slots[i];
	}
	return NULL;
}

void kgsl_slots_choose(struct kgsl_slots *slots, const uint32_t *tags, size_t count)
{
	struct kgsl_slots chosen = {
		.fd = slots->fd,
		.count = count,
		.slots = xcalloc(count, sizeof(*chosen.slots)),
		.entries = xcalloc(count, sizeof(*chosen.entries)),
		.refusal = slots->refusal,
	};
	for (size_t i = 0; i < count; i++) {
		const struct kgsl_slot *kept = kgsl_slots_find(slots, tags[i]);
		chosen.slots[i] = kept ? *kept : (struct kgsl_slot){ .tag = tags[i] };
		chosen.entries[i].group = ADRENO_TAG_GROUP(tags[i]);
		chosen.entries[i].countable = ADRENO_TAG_COUNTABLE(tags[i]);
	}
	for (size_t i = 0; i < slots->count; i++) {
		struct kgsl_release release = { .group = slots->entries[i].group,
						.countable = slots->entries[i].countable };
		if (slots->slots[i].is_reserved && !kgsl_slots_find(&chosen, slots->slots[i].tag))
			node_ioctl(slots->fd, KGSL_PERFCOUNTER_PUT, &release);
	}
	free(slots->slots);
	free(slots->entries);
	*slots = chosen;
}

static void reserve_missing(struct kgsl_slots *slots, int64_t now_ns)
{
	slots->refusal = NULL;
	for (size_t i = 0; i < slots->count; i++) {
		if (slots->slots[i].is_reserved)
			continue;
		struct kgsl_reserve reserve = { .group = slots->entries[i].group,
						.countable = slots->entries[i].countable };
		int error = node_ioctl(slots->fd, KGSL_PERFCOUNTER_GET, &reserve);
		slots->slots[i].is_reserved = error == 0;
		if (error)
			slots->refusal = error == -EBUSY ? ADRENO_SLOT_TAKEN
							 : "the driver refused a counter";
	}
	slots->reserve_at_ns = slots->refusal ? now_ns + RESERVE_AGAIN_NS : INT64_MAX;
}

int kgsl_slots_read(struct kgsl_slots *slots, int64_t now_ns)
{
	if (now_ns >= slots->reserve_at_ns)
		reserve_missing(slots, now_ns);
	for (size_t done = 0; done < slots->count; done += KGSL_MAX_READS) {
		struct kgsl_read batch = {
			.entries = slots->entries + done,
			.count = (uint32_t)MIN(slots->count - done, KGSL_MAX_READS),
		};
		int error = node_ioctl(slots->fd, KGSL_PERFCOUNTER_READ, &batch);
		if (error)
			return error;
	}
	return 0;
}

void kgsl_slots_finish(struct kgsl_slots *slots)
{
	close_fd(&slots->fd);
	free(slots->slots);
	free(slots->entries);
	*slots = (struct kgsl_slots){ .fd = -1 };
}

unsigned kgsl_count_slots(int fd, uint32_t group)
{
	uint32_t slots[ADRENO_MAX_SLOTS] = { 0 };
	struct kgsl_query query = { .group = group,
				    .countables = slots,
				    .count = ARRAY_LEN(slots) };
	if (node_ioctl(fd, KGSL_PERFCOUNTER_QUERY, &query) < 0)
		return 0;
	unsigned usable = 0;
	for (size_t i = 0; i < MIN(query.slot_count, ARRAY_LEN(slots)); i++)
		usable += slots[i] != KGSL_SLOT_BROKEN;
	return usable;
}
