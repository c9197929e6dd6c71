#include "metrics/histogram.h"

#include <math.h>
#include <stdlib.h>

#define FIRST_VALUES(precision) (4 * (size_t)(precision))

void histogram_finish(struct histogram *histogram)
{
	for (size_t octave = 0; histogram->octaves && octave < HISTOGRAM_OCTAVES; octave++) {
		free(histogram->octaves->of_sign[0][octave]);
		free(histogram->octaves->of_sign[1][octave]);
	}
	free(histogram->octaves);
	array_finish(&histogram->first_values);
}

static uint64_t magnitude_of(double value)
{
	return MIN(bits_of_double(fabs(value)), HISTOGRAM_CEILING - 1);
}

ALWAYS_INLINE bool add_to_bin(struct histogram *histogram, double value, uint64_t weight)
{
	uint64_t *bin = histogram_find_bin(histogram->octaves->of_sign[value < 0],
					   histogram->precision, magnitude_of(value));
	if (likely(bin))
		histogram_add_to_bin(bin, histogram->precision, value, weight);
	return bin != NULL;
}

static void add_to_octaves(struct histogram *histogram, double value, uint64_t weight)
{
	while (!add_to_bin(histogram, value, weight)) {
		size_t count = HISTOGRAM_BINS_PER_OCTAVE(histogram->precision);
		*histogram->memory_left -= (int64_t)(count * sizeof(struct histogram_bin));
		histogram->octaves->of_sign[value < 0][histogram_rank(magnitude_of(value)) >> 52] =
			xcalloc(count, sizeof(struct histogram_bin));
	}
}

static struct histogram_octaves *make_octaves(struct histogram *histogram,
					      const struct array *values)
{
	histogram->octaves = xcalloc(1, sizeof(*histogram->octaves));
	*histogram->memory_left -= (int64_t)sizeof(*histogram->octaves);
	array_for_each(const struct histogram_bin, each, values)
		add_to_octaves(histogram, each->value, each->weight);
	return histogram->octaves;
}

static __attribute__((noinline)) void add_slowly(struct histogram *histogram,
						 struct histogram_bin value)
{
	if (histogram->octaves) {
		add_to_octaves(histogram, value.value, value.weight);
		return;
	}
	struct array *values = &histogram->first_values;
	array_append(values, &value, sizeof(value));
	*histogram->memory_left -= (int64_t)sizeof(value);
	if (array_count(values, value) < FIRST_VALUES(histogram->precision))
		return;
	make_octaves(histogram, values);
	*histogram->memory_left += (int64_t)values->size;
	array_finish(values);
}

void histogram_add(struct histogram *histogram, double value, uint64_t weight)
{
	if (unlikely(!histogram->octaves || !add_to_bin(histogram, value, weight)))
		add_slowly(histogram, (struct histogram_bin){ weight, value });
}

static void list_octave(const uint64_t *octave, size_t count, bool is_negative, struct array *bins)
{
	if (!octave)
		return;
	struct histogram_bin *bin = array_add(bins, count * sizeof(*bin));
	for (size_t i = 0; i < count; i++) {
		size_t index = is_negative ? count - 1 - i : i;
		*bin = (struct histogram_bin){ octave[index],
					       double_of_bits(octave[count + index]) };
		bin += bin->weight > 0;
	}
	bins->size = (size_t)((char *)bin - (char *)bins->data);
}

void histogram_list(const struct histogram *histogram, struct array *bins)
{
	_Atomic int64_t memory_left = 0;
	struct histogram binned = { histogram->precision, .memory_left = &memory_left };
	const struct histogram_octaves *octaves = histogram->octaves;
	if (!octaves)
		octaves = make_octaves(&binned, &histogram->first_values);

	size_t count = HISTOGRAM_BINS_PER_OCTAVE(histogram->precision);
	for (size_t octave = HISTOGRAM_OCTAVES; octave-- > 0;)
		list_octave(octaves->of_sign[1][octave], count, true, bins);
	for (size_t octave = 0; octave < HISTOGRAM_OCTAVES; octave++)
		list_octave(octaves->of_sign[0][octave], count, false, bins);
	histogram_finish(&binned);
}

void histogram_merge(struct histogram *into, const struct histogram *other)
{
	struct array bins = { 0 };
	if (other->octaves)
		histogram_list(other, &bins);
	const struct array *values = other->octaves ? &bins : &other->first_values;
	array_for_each(const struct histogram_bin, bin, values)
		histogram_add(into, bin->value, bin->weight);
	array_finish(&bins);
}

double histogram_list_percentile(const struct array *bins, double percent)
{
	double total = 0;
	array_for_each(const struct histogram_bin, bin, bins)
		total += (double)bin->weight;

	double value = NAN;
	double below = 0;
	array_for_each(const struct histogram_bin, bin, bins) {
		value = bin->value;
		below += (double)bin->weight;
		if (100 * below >= percent * total)
			break;
	}
	return value;
}

double histogram_percentile(const struct histogram *histogram, double percent)
{
	struct array bins = { 0 };
	histogram_list(histogram, &bins);
	double value = histogram_list_percentile(&bins, percent);
	array_finish(&bins);
	return value;
}
