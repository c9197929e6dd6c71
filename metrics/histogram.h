/* Percentiles of weighted values, in memory that follows their range and not their number. */
#ifndef METRICS_HISTOGRAM_H
#define METRICS_HISTOGRAM_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/util.h"
#include "metrics/bits.h"

/* With a precision of n, a percentile is off by less than 1 / 4n of itself. */
#define HISTOGRAM_COUNTER_PRECISION 51
#define HISTOGRAM_FRAME_PRECISION 256

/* Magnitudes from 2^-48 to 2^80 are told apart. These are as the bits of a double. */
#define HISTOGRAM_OCTAVES 128
#define HISTOGRAM_FLOOR ((uint64_t)(1023 - 48) << 52)
#define HISTOGRAM_CEILING (HISTOGRAM_FLOOR + ((uint64_t)HISTOGRAM_OCTAVES << 52))

struct histogram_bin {
	uint64_t weight;
	double value; /* the first to fall here, so that a percentile is a value that occurred */
};

/*
 * Positive and negative, each made on use. An octave is its bins' weights, and then the bits of
 * their values, which are seldom touched and so stay out of the processor's cache.
 */
struct histogram_octaves {
	uint64_t *of_sign[2][HISTOGRAM_OCTAVES];
};

struct histogram {
	unsigned precision;
	_Atomic int64_t *memory_left; /* takes off what it allocates */
	/* The first values are kept as they came, until they take about as much room as bins. */
	struct array first_values;         /* struct histogram_bin */
	struct histogram_octaves *octaves; /* NULL until then */
};

void histogram_finish(struct histogram *histogram);

/* `value` is finite. */
void histogram_add(struct histogram *histogram, double value, uint64_t weight);

void histogram_merge(struct histogram *into, const struct histogram *other);

/* Adds the bins that hold anything to an array of struct histogram_bin, lowest first. */
void histogram_list(const struct histogram *histogram, struct array *bins);

/* The lowest value that `percent` of such a list's weight is at or below, or NaN if it is empty. */
double histogram_list_percentile(const struct array *bins, double percent);
double histogram_percentile(const struct histogram *histogram, double percent);

#define HISTOGRAM_BINS_PER_OCTAVE(precision) (3 * (size_t)(precision))

/* Zero is common and comes at random, so it takes no branch: it has the lowest bin. */
static inline uint64_t histogram_rank(uint64_t magnitude)
{
	return MAX(magnitude, HISTOGRAM_FLOOR) - HISTOGRAM_FLOOR;
}

/* The bin of a `magnitude` below HISTOGRAM_CEILING, or NULL if its octave has yet to be made. */
ALWAYS_INLINE uint64_t *histogram_find_bin(uint64_t *const *octaves, unsigned precision,
					   uint64_t magnitude)
{
	uint64_t rank = histogram_rank(magnitude);
	uint64_t *octave = octaves[rank >> 52];
	/* f (4 - f) / 3 is close to log2(1 + f), which makes bins about equally wide in percent. */
	uint64_t f = rank >> 32 & 0xfffff;
	return likely(octave) ? octave + (f * precision * ((4 << 20) - f) >> 40) : NULL;
}

ALWAYS_INLINE void histogram_add_to_bin(uint64_t *bin, unsigned precision, double value,
					uint64_t weight)
{
	if (unlikely(*bin == 0))
		bin[HISTOGRAM_BINS_PER_OCTAVE(precision)] = bits_of_double(value);
	*bin += weight;
}

#endif
