/* The counter hardware behind the fake kbase and Panfrost drivers. fake_mali.py sets it up. */
#ifndef TESTS_SUPPORT_FAKE_MALI_H
#define TESTS_SUPPORT_FAKE_MALI_H

#include <stddef.h>
#include <stdint.h>

#include "tests/support/fake_job.h"

#define FAKE_MALI_BLOCKS 4 /* front end, tiler, L2 slice, shader core */
#define FAKE_MALI_VALUES 128

struct fake_mali {
	uint64_t gpu_id;
	uint64_t l2_features;
	uint64_t instances[FAKE_MALI_BLOCKS]; /* masks, of which the cores' may have holes */

	uint64_t enabled[FAKE_MALI_BLOCKS][2];
	int64_t dumped_ns;          /* on CLOCK_BOOTTIME */
	int64_t worked_ns;          /* by then */
	const struct fake_job *job; /* the latest by then */
	uint64_t cycles;            /* of the clock, since the dump before */
	double fractions[FAKE_MALI_BLOCKS][FAKE_MALI_VALUES];
	uint64_t values[FAKE_MALI_BLOCKS][FAKE_MALI_VALUES]; /* the same in every instance */
};

/* Reads the GPU's description from the environment, and starts counting from now. */
void fake_mali_init(struct fake_mali *mali);

/* Sets `values` to what each enabled counter has counted since the last dump, up to 2^32 - 1. */
void fake_mali_dump(struct fake_mali *mali);

/* Lays `values` out as vinstr and Panfrost do, unless `buffer` is NULL. Returns the size. */
size_t fake_mali_write_flat(const struct fake_mali *mali, void *buffer);

#endif
