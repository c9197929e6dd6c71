#include "metrics/report/charts.h"

#define HISTOGRAM_MAX_BARS 100
#define RESIDENCY_MAX_BARS 16

/* The least of 1, 2, 2.5 and 5 times a power of ten that is not below `least`. */
static double round_width(double least)
{
	static const double steps[] = { 1, 2, 2.5, 5, 10 };
	double power = pow(10, floor(log10(least)));
	size_t i = 0;
	while (i + 1 < ARRAY_LEN(steps) && steps[i] * power < least)
		i++;
	return steps[i] * power;
}

double chart_range(const struct series *const *series, size_t count)
{
	/* Far enough to show missed refreshes, but not so far that one stall flattens the rest. */
	double range = 0.01;
	for (size_t i = 0; i < count; i++) {
		double p99 = histogram_percentile(&series[i]->histogram, 99);
		range = fmax(range, fmin(1.1 * tally_max(series[i]->total), 2.2 * p99));
	}
	return range;
}

struct json_object *chart_histogram(const struct series *series, double range)
{
	double width = round_width(range / HISTOGRAM_MAX_BARS);
	uint64_t weights[HISTOGRAM_MAX_BARS + 1] = { 0 };
	double last = fmin(ceil(range / width), HISTOGRAM_MAX_BARS);
	struct array bins = { 0 };
	histogram_list(&series->histogram, &bins);
	array_for_each(const struct histogram_bin, bin, &bins)
		weights[(size_t)fmin(bin->value / width, last)] += bin->weight;
	array_finish(&bins);

	struct json_object *chart = json_object_new_object(), *counts = json_object_new_array();
	for (size_t i = 0; i <= (size_t)last; i++)
		json_object_array_add(counts, json_object_new_int64((int64_t)weights[i]));
	json_object_object_add(chart, "width", json_number(width));
	json_object_object_add(chart, "counts", counts);
	return chart;
}

struct json_object *chart_residency(const struct track *track)
{
	const struct residency *steps = track->residency.data;
	size_t count = array_count(&track->residency, struct residency);
	int64_t band_khz = 1;
	if (count > RESIDENCY_MAX_BARS) {
		double range_khz = (double)(steps[count - 1].freq_khz - steps[0].freq_khz);
		band_khz = (int64_t)ceil(round_width(range_khz / RESIDENCY_MAX_BARS));
	}

	struct json_object *rows = json_object_new_array();
	for (size_t first = 0, end = 0; first < count; first = end) {
		int64_t band = steps[first].freq_khz / band_khz, time_ns = 0;
		while (end < count && steps[end].freq_khz / band_khz == band)
			time_ns += steps[end++].measured_ns;
		if (time_ns == 0)
			continue;
		struct json_object *row = json_object_new_object();
		json_object_object_add(row, "low_khz",
				       json_object_new_int64(steps[first].freq_khz));
		json_object_object_add(row, "high_khz",
				       json_object_new_int64(steps[end - 1].freq_khz));
		json_object_object_add(row, "ns", json_object_new_int64(time_ns));
		json_object_array_add(rows, row);
	}
	return rows;
}
