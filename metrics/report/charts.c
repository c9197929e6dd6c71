#include "metrics/report/charts.h"

#include "metrics/label.h"
#include "metrics/residency.h"

#define HISTOGRAM_MAX_BARS 100
#define RESIDENCY_MAX_BARS 16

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
	double width = round_step(range / HISTOGRAM_MAX_BARS);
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
	struct array bands = residency_bands(track, RESIDENCY_MAX_BARS);
	struct json_object *rows = json_object_new_array();
	array_for_each(const struct band, band, &bands) {
		struct json_object *row = json_object_new_object();
		json_put_integer(row, "low_khz", band->low_khz);
		json_put_integer(row, "high_khz", band->high_khz);
		json_put_integer(row, "ns", band->measured_ns);
		json_object_array_add(rows, row);
	}
	array_finish(&bands);
	return rows;
}
