/* The counter slots that one open KGSL device holds. Failures are negative errno values. */
#ifndef PROBES_ADRENO_KGSL_SLOTS_H
#define PROBES_ADRENO_KGSL_SLOTS_H

#include <stdbool.h>

#include "probes/adreno/kgsl_abi.h"

struct kgsl_slot {
	uint32_t tag;
	bool is_reserved; /* the driver reads the others as 0, not as an error */
	bool has_last;
	bool was_given;        /* its total has been in a sample */
	bool counts_when_idle; /* as clock cycles do */
	uint64_t last;         /* the register, at the latest read */
	uint64_t total;        /* the sum of its rises, which outlasts a cleared register */
};

struct kgsl_slots {
	int fd;
	size_t count;
	struct kgsl_slot *slots;
	struct kgsl_read_entry *entries; /* in the same order */
	const char *refusal;             /* why the driver would not reserve some */
	int64_t reserve_at_ns;
};

/* Keeps the slots whose tags stay, and gives the others back. This does not wake the GPU. */
void kgsl_slots_choose(struct kgsl_slots *slots, const uint32_t *tags, size_t count);

/* Reserves the slots that are missing, and reads all into `entries`. This wakes the GPU. */
int kgsl_slots_read(struct kgsl_slots *slots, int64_t now_ns);

/* NULL if the tag is not among those chosen. */
struct kgsl_slot *kgsl_slots_find(const struct kgsl_slots *slots, uint32_t tag);

/* Closes the device, which gives every slot back. */
void kgsl_slots_finish(struct kgsl_slots *slots);

/* How many usable slots a group has. */
unsigned kgsl_count_slots(int fd, uint32_t group);

#endif
