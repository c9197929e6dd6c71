#include "metrics/histogram.h"

#include <math.h>
#include <stdlib.h>

void histogram_finish(struct histogram *histogram)
{
	for (size_t octave = 0; octave < HISTOGRAM_OCTAVES; octave++) {
		free(histogram->octaves[0][octave]);
		free(histogram->octaves[1][octave]);
	}
}

void histogram_add(struct histogram *histogram, double value, uint64_t weight)
{
	uint64_t magnitude = MIN(bits_of_double(fabs(value)), HISTOGRAM_CEILING - 1);
	uint64_t **octaves = histogram->octaves[value < 0];
	while (!histogram_add_to_bin(octaves, histogram->precision, magnitude,
				     bits_of_double(value), weight)) {
		size_t count = HISTOGRAM_BINS_PER_OCTAVE(histogram->precision);
		*histogram->memory_left -= (int64_t)(count * sizeof(struct histogram_bin));
		octaves[histogram_rank(magnitude) >> 52] =
			xcalloc(count, sizeof(struct histogram_bin));
	}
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
	size_t count = HISTOGRAM_BINS_PER_OCTAVE(histogram->precision);
	for (size_t octave = HISTOGRAM_OCTAVES; octave-- > 0;)
		list_octave(histogram->octaves[1][octave], count, true, bins);
	for (size_t octave = 0; octave < HISTOGRAM_OCTAVES; octave++)
		list_octave(histogram->octaves[0][octave], count, false, bins);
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
