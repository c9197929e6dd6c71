#include "metrics/report/charts.h"

#include "metrics/label.h"
#include "metrics/residency.h"
#include "metrics/sort.h"
#include "metrics/summary_output.h"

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

void chart_put_histogram(struct json_object *parent, const struct series *series, double range)
{
	double width = round_step(range / HISTOGRAM_MAX_BARS);
	uint64_t weights[HISTOGRAM_MAX_BARS + 1] = { 0 };
	double last = fmin(ceil(range / width), HISTOGRAM_MAX_BARS);
	struct array bins = { 0 };
	histogram_list(&series->histogram, &bins);
	array_for_each(const struct histogram_bin, bin, &bins)
		weights[(size_t)fmin(bin->value / width, last)] += bin->weight;
	array_finish(&bins);

	struct json_object *chart = json_put_object(parent, "histogram");
	json_put_number(chart, "width", width);
	for (size_t i = 0; i <= (size_t)last; i++)
		json_append(json_put_list(chart, "counts"), json_integer((int64_t)weights[i]));
}

void chart_put_residency(struct json_object *parent, const struct track *track)
{
	struct array bands = residency_bands(track, RESIDENCY_MAX_BARS);
	array_for_each(const struct band, band, &bands) {
		struct json_object *row = json_put_row(parent, "residency");
		json_put_integer(row, "low_khz", band->low_khz);
		json_put_integer(row, "high_khz", band->high_khz);
		json_put_integer(row, "ns", band->measured_ns);
	}
	array_finish(&bands);
}

void chart_put_hitches(struct json_object *parent, const struct run *run,
		       const struct frames *stream, size_t most)
{
	json_put_list(parent, "longest_hitches");
	struct array longest = { 0 };
	array_append(&longest, stream->pacing.hitches.data, stream->pacing.hitches.size);
	array_sort(&longest, sizeof(struct hitch), hitch_compare_longest_first);
	longest.size = MIN(longest.size, most * sizeof(struct hitch));
	array_for_each(const struct hitch, hitch, &longest)
		summary_put_frame(json_put_row(parent, "longest_hitches"), run, &hitch->frame);
	array_finish(&longest);
}
