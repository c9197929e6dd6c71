/* Screens each set of the hardware's running totals before it is used. */
#ifndef PROBES_ADRENO_TOTALS_H
#define PROBES_ADRENO_TOTALS_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Whether a total may have been read across a carry. Pass over such a set of totals, since the next
 * covers both intervals; but never twice running, since a counter may have stopped at that value.
 *
 * Both drivers read a counter's low word and then its high word, once. A carry between the two
 * leaves the total 2^32 too high, with a low word that is about to wrap.
 */
static inline bool adreno_total_may_be_torn(uint64_t value, uint64_t last)
{
	/* What the fastest countables gain in the few microseconds between two register reads. */
	const uint32_t carry_window = UINT32_C(1) << 23;
	return (uint32_t)value > UINT32_MAX - carry_window && value > last &&
	       value - last > UINT32_MAX;
}

#endif
