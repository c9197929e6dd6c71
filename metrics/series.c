#include "metrics/series.h"

#include <stdbool.h>

void series_init(struct series *series, unsigned precision, _Atomic int64_t *memory_left)
{
	*series = (struct series){
		.total = TALLY_EMPTY,
		.timeline = { .capacity = SERIES_BUCKETS, .memory_left = memory_left },
		.histogram = { .precision = precision, .memory_left = memory_left },
	};
}

void series_finish(struct series *series)
{
	timeline_finish(&series->timeline);
	histogram_finish(&series->histogram);
	array_finish(&series->spans);
}

void series_spread_spans(const struct series *series, struct timeline *timeline)
{
	array_for_each(const struct span, span, &series->spans) {
		struct tally tally = { span->value, span->value, span->value * span->weight,
				       span->weight, (double)(span->end_ns - span->begin_ns) };
		timeline_add(timeline, span->begin_ns, span->end_ns, &tally);
	}
}

static void drop_spans(struct series *series)
{
	series->timeline.capacity = MAX(series->timeline.capacity, series->detail);
	series->timeline.shift = 0;
	series_spread_spans(series, &series->timeline);
	*series->timeline.memory_left += (int64_t)series->spans.size;
	array_finish(&series->spans);
	series->detail = 0;
}

static void keep_span(struct series *series, struct span span)
{
	size_t count = array_count(&series->spans, struct span);
	struct span *last = count ? (struct span *)series->spans.data + count - 1 : NULL;
	bool is_weighted_by_time = span.weight == (double)(span.end_ns - span.begin_ns);
	if (is_weighted_by_time && last && last->end_ns == span.begin_ns &&
	    last->value == span.value) {
		last->end_ns = span.end_ns;
		last->weight += span.weight;
		return;
	}
	array_append(&series->spans, &span, sizeof(span));
	*series->timeline.memory_left -= (int64_t)sizeof(span);
	if (count >= series->detail)
		drop_spans(series);
}

void series_merge(struct series *into, const struct series *later)
{
	into->samples += later->samples;
	tally_merge(&into->total, &later->total);
	histogram_merge(&into->histogram, &later->histogram);
	size_t span_count = (into->spans.size + later->spans.size) / sizeof(struct span);
	if (later->detail && span_count <= into->detail) {
		array_for_each(const struct span, span, &later->spans)
			keep_span(into, *span);
		return;
	}

	if (into->detail)
		drop_spans(into);
	series_spread_spans(later, &into->timeline);
	unsigned shift = later->timeline.shift;
	int64_t index = later->timeline.first;
	array_for_each(const struct tally, bucket, &later->timeline.buckets) {
		timeline_add(&into->timeline, index << shift, (index + 1) << shift, bucket);
		index++;
	}
}

void series_flush(struct series *series)
{
	if (series->detail && series->timeline.buckets.size == 0)
		series_spread_spans(series, &series->timeline);
}

void series_add(struct series *series, int64_t begin_ns, int64_t end_ns, double value,
		int64_t weight)
{
	histogram_add(&series->histogram, value, (uint64_t)weight);
	struct tally tally = { value, value, value * (double)weight, (double)weight,
			       (double)(end_ns - begin_ns) };
	tally_merge(&series->total, &tally);
	if (series->detail)
		keep_span(series, (struct span){ begin_ns, end_ns, value, tally.weight });
	else
		timeline_add(&series->timeline, begin_ns, end_ns, &tally);
}

/* Adds the first value, and those after it that end in the bucket where it began. */
static size_t append_in_bucket(struct series *series, int64_t begin_ns,
			       const struct timed_value *values, uint64_t *const *bins,
			       size_t count)
{
	unsigned shift = series->timeline.shift;
	int64_t end_ns = begin_ns, edge_ns = ((begin_ns >> shift) + 1) << shift;
	double min = INFINITY, max = 0, sum = 0;
	size_t i = 0;
	do {
		double value = values[i].value;
		int64_t weight = values[i].time_ns - end_ns;
		end_ns += weight;
		histogram_add_to_bin(bins[i], HISTOGRAM_COUNTER_PRECISION, value, (uint64_t)weight);
		min = MIN(min, value);
		max = MAX(max, value);
		sum += value * (double)weight;
	} while (++i < count && values[i].time_ns <= edge_ns);

	double duration_ns = (double)(end_ns - begin_ns);
	struct tally tally = { min, max, sum, duration_ns, duration_ns };
	tally_merge(&series->total, &tally);
	timeline_add(&series->timeline, begin_ns, end_ns, &tally);
	return i;
}

size_t series_append(struct series *series, int64_t *time_ns, int64_t limit_ns,
		     const struct timed_value *values, size_t count)
{
	if (series->detail || !series->histogram.octaves || values[count - 1].time_ns > limit_ns)
		return 0;
	uint64_t *const *octaves = series->histogram.octaves->of_sign[0];

	/* The bins are seldom in the processor's cache, so all are asked for before any is used. */
	uint64_t *bins[SERIES_MAX_APPENDED];
	size_t taken = 0;
	for (int64_t end_ns = *time_ns; taken < count; end_ns = values[taken++].time_ns) {
		/* As bits, NaN and all that is negative are above the ceiling. */
		uint64_t bits = bits_of_double(values[taken].value);
		if (values[taken].time_ns <= end_ns || bits >= HISTOGRAM_CEILING ||
		    !(bins[taken] = histogram_find_bin(octaves, HISTOGRAM_COUNTER_PRECISION, bits)))
			break;
		__builtin_prefetch(bins[taken], 1);
	}
	for (size_t i = 0; i < taken; *time_ns = values[i - 1].time_ns)
		i += append_in_bucket(series, *time_ns, values + i, bins + i, taken - i);
	series->samples += taken;
	return taken;
}

struct statistics series_statistics(const struct series *series)
{
	struct array bins = { 0 };
	histogram_list(&series->histogram, &bins);
	struct statistics statistics = {
		.min = tally_min(series->total),
		.max = tally_max(series->total),
		.avg = series->withholds_mean ? NAN : tally_mean(series->total),
		.p50 = histogram_list_percentile(&bins, 50),
		.p95 = histogram_list_percentile(&bins, 95),
		.p99 = histogram_list_percentile(&bins, 99),
	};
	array_finish(&bins);
	return statistics;
}
