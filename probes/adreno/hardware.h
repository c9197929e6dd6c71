/*
 * Adreno's counter hardware, for both of its drivers. A group is a unit of the GPU with a few
 * slots, and each slot counts one of that unit's countables.
 */
#ifndef PROBES_ADRENO_HARDWARE_H
#define PROBES_ADRENO_HARDWARE_H

#include "probes/adreno/chip.h"
#include "probes/source.h"

#define ADRENO_GROUP_VBIF 0x0d
#define ADRENO_GROUP_LIMIT 0x37
#define ADRENO_MAX_SLOTS 64 /* in one group; the largest has 24 */
#define ADRENO_SLOT_TAKEN "another program holds the counter slots"

/* An input's tag. Groups go by KGSL's numbers. */
#define ADRENO_TAG(group, countable) ((uint32_t)(group) << 16 | (uint32_t)(countable))
#define ADRENO_TAG_GROUP(tag) ((tag) >> 16)
#define ADRENO_TAG_COUNTABLE(tag) ((tag)&0xffff)

/* NULL for a number that is not a group. */
const char *adreno_group_name(uint32_t group);

/* Asks a driver how many slots a group has: 0 if it lacks the group. */
typedef unsigned (*adreno_slot_query)(int fd, uint32_t group);

/*
 * Adds the blocks to a new source, then the chip's inputs and counters. An unknown chip gets an
 * obstacle and only raw counters. `max_hz` is 0 when unknown.
 */
void adreno_describe(struct source *source, uint32_t chip_id, double max_hz,
		     adreno_slot_query count_slots, int fd);

/* For source_ops. */
int adreno_add_raw(struct source *source, const char *block, unsigned index);

/* The tag of an input that every known chip has: "busy" or "cycles". */
uint32_t adreno_tag(const struct adreno_chip *chip, const char *name);

/* The slots of a group, as adreno_describe found them. */
unsigned adreno_group_capacity(const struct source *source, uint32_t group);

static inline bool adreno_is_bus_counter(uint32_t tag)
{
	return ADRENO_TAG_GROUP(tag) == ADRENO_GROUP_VBIF ||
	       ADRENO_TAG_GROUP(tag) == ADRENO_GROUP_VBIF + 1; /* VBIF_PWR */
}

#endif
