/*
 * Turns the library's metric sets into a source's counters.
 *
 * The first OA_SLOTS inputs are totals, one for each counter of whichever set is on. An amount is
 * added up as it is, and a percentage is first multiplied by the cycles that it is of. Then comes
 * the total of those cycles, and a level for each set: 1 while it is on, and missing otherwise.
 */
#ifndef PROBES_INTEL_OA_COUNTERS_H
#define PROBES_INTEL_OA_COUNTERS_H

#include "probes/intel/igt.h"
#include "probes/source.h"

#define OA_SLOTS 96
#define OA_CYCLES_INPUT OA_SLOTS
#define OA_FIRST_SET_INPUT (OA_SLOTS + 1)

/* The symbols are the library's constants. */
struct oa_set {
	const char *symbol;
	const char *slot_symbols[OA_SLOTS];
	unsigned slot_count;
};

/* Adds a struct oa_set to `sets` for each input from OA_FIRST_SET_INPUT on. */
void oa_add_counters(struct source *source, const struct igt *igt, struct array *sets);

/* How far a counter's total rises. */
uint64_t oa_counter_rise(const struct igt *igt, struct igt_counter counter,
			 const struct igt_deltas *deltas);

#endif
