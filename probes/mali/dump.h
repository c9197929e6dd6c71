/* One dump of all counter blocks, wherever a driver put them. Values are rises since the last. */
#ifndef PROBES_MALI_DUMP_H
#define PROBES_MALI_DUMP_H

#include <stddef.h>

#include "probes/mali/product.h"
#include "probes/source.h"

struct mali_dump {
	/* These point into the driver's buffer, and each has hardware->block_sizes values. */
	const unsigned char *instances[MALI_BLOCK_COUNT][MALI_MAX_INSTANCES];
	unsigned instance_counts[MALI_BLOCK_COUNT];
	size_t value_bytes;      /* 4 or 8 */
	uint64_t end_ns;         /* on CLOCK_MONOTONIC_RAW, or 0 */
	uint64_t powered_cycles; /* of the top-level clock, or READING_MISSING */
	const char *fault;       /* why its counts are incomplete, or NULL */
};

/*
 * The hardware counts its clock only while it has power, and may be switched off between frames. So
 * the clock's rate is taken to be the highest of the recent dumps', and to run all the time.
 */
struct mali_clock {
	int64_t dumped_ns;
	int64_t measured_ns, span_began_ns;
	uint64_t unmeasured_cycles;
	double highest_per_ns[2]; /* in this span of time, and in the one before */
};

struct mali_totals {
	uint64_t by_input[SOURCE_MAX_INPUTS];
	struct mali_clock clock;
	int64_t began_ns; /* a dump that is stamped earlier, or in the future, has some other clock
			   */
};

/* vinstr and Panfrost give flat dumps: 32-bit blocks in a row, with room for absent cores. */
void mali_set_flat_block_sizes(struct mali_hardware *hardware);
size_t mali_flat_dump_size(const struct mali_hardware *hardware);
void mali_dump_from_flat(struct mali_dump *dump, const struct mali_hardware *hardware,
			 const unsigned char *data);

/*
 * Adds each requested counter, summed over its block's instances, to `totals`, and puts those in
 * the sample. Those that lost counts restart, with the reason.
 */
void mali_dump_to_sample(const struct mali_dump *dump, const struct source_request *request,
			 struct mali_totals *totals, struct sample *sample);

#endif
