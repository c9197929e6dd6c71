/* What the loops over a trace's bulk are made of. */
#ifndef METRICS_BITS_H
#define METRICS_BITS_H

#include <stdint.h>
#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* The bits of doubles that are not negative are in the order of their values. */
ALWAYS_INLINE uint64_t bits_of_double(double value)
{
	uint64_t bits;
	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

ALWAYS_INLINE double double_of_bits(uint64_t bits)
{
	double value;
	memcpy(&value, &bits, sizeof(value));
	return value;
}

#endif
