/* Random values, through a series, give the statistics that are computed from them directly. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "metrics/series.h"

#include <cmocka.h>

#define COUNT 3000
#define BUCKETS SERIES_BUCKETS

struct sample {
	int64_t begin_ns, end_ns;
	double value;
};

static unsigned short seed[3] = { 4, 5, 6 };
static struct sample samples[COUNT];
static _Atomic int64_t memory_left;

static void assert_near(double got, double wanted, double tolerance)
{
	if (!(fabs(got - wanted) <= tolerance))
		fail_msg("%.17g is not %.17g", got, wanted);
}

static double duration_of(const struct sample *sample)
{
	return (double)(sample->end_ns - sample->begin_ns);
}

/* The quick way where that can take it, as the reader does. */
static void add(struct series *series, const struct sample *sample)
{
	struct timed_value value = { sample->end_ns, sample->value };
	int64_t time_ns = sample->begin_ns;
	if (series->histogram.precision != HISTOGRAM_COUNTER_PRECISION ||
	    series_append(series, &time_ns, INT64_MAX, &value, 1) == 0)
		series_add(series, sample->begin_ns, sample->end_ns, sample->value,
			   sample->end_ns - sample->begin_ns);
}

/* Both signs, zeros and twelve powers of ten, with some gaps, and in runs that go back in time. */
static void fill(struct series *series, unsigned precision)
{
	int64_t time_ns = 0;
	series_init(series, precision, &memory_left);
	for (size_t i = 0; i < COUNT; i++) {
		if (i % 1000 == 0)
			time_ns = (nrand48(seed) % 1000) * INT64_C(10000000);
		time_ns += nrand48(seed) % 100 == 0 ? 300000000 : 0;
		struct sample *sample = &samples[i];
		sample->begin_ns = time_ns;
		sample->end_ns = time_ns += 1 + nrand48(seed) % 2000000;
		sample->value = (double)(nrand48(seed) % 8 - 2) * pow(10, 12 * erand48(seed) - 3);
		add(series, sample);
	}
	series_flush(series);
}

static int compare_values(const void *left, const void *right)
{
	const struct sample *a = left, *b = right;
	return a->value < b->value ? -1 : a->value > b->value;
}

static void check_percentiles(unsigned precision, double tolerance)
{
	struct series series;
	fill(&series, precision);
	qsort(samples, COUNT, sizeof(*samples), compare_values);
	size_t next = 0;
	double below = 0;
	for (int percent = 1; percent <= 100; percent++) {
		while (100 * below < percent * series.total.weight)
			below += duration_of(&samples[next++]);
		double wanted = samples[next - 1].value;
		assert_near(histogram_percentile(&series.histogram, percent), wanted,
			    tolerance * fabs(wanted));
	}
	series_finish(&series);
}

static void test_percentiles_are_as_close_as_promised(void **state)
{
	(void)state;
	for (int round = 0; round < 5; round++) {
		check_percentiles(HISTOGRAM_COUNTER_PRECISION, 0.005);
		check_percentiles(HISTOGRAM_FRAME_PRECISION, 0.001);
	}
}

/* Random values seldom reach the two ends of the widest bin. */
static void check_bin_widths(unsigned precision, double tolerance)
{
	struct histogram histogram = { .precision = precision, .memory_left = &memory_left };
	const double step = 1e-5;
	for (int i = 0; i * step < 3.1; i++)
		histogram_add(&histogram, 1 + i * step, 1);
	struct array bins = { 0 };
	histogram_list(&histogram, &bins);
	double before = 1;
	array_for_each(const struct histogram_bin, bin, &bins) {
		assert_near(bin->value, before, tolerance * before);
		before = bin->value;
	}
	assert_true(before > 4);
	array_finish(&bins);
	histogram_finish(&histogram);
}

static void test_no_bin_is_wider_than_promised(void **state)
{
	(void)state;
	check_bin_widths(HISTOGRAM_COUNTER_PRECISION, 0.005);
	check_bin_widths(HISTOGRAM_FRAME_PRECISION, 0.001);
}

static void check_span(struct tally got, int64_t begin_ns, int64_t end_ns)
{
	struct tally wanted = TALLY_EMPTY;
	for (const struct sample *sample = samples; sample < samples + COUNT; sample++) {
		double ns = (double)(MIN(sample->end_ns, end_ns) - MAX(sample->begin_ns, begin_ns));
		double value = sample->value;
		if (ns > 0)
			tally_merge(&wanted, &(struct tally){ value, value, value * ns, ns, ns });
	}
	assert_true(got.min == wanted.min && got.max == wanted.max);
	assert_near(got.covered_ns, wanted.covered_ns, 1e-3);
	assert_near(got.sum, wanted.sum, 1e-3 * wanted.weight);
}

static void test_each_bucket_holds_its_own_time(void **state)
{
	(void)state;
	for (int round = 0; round < 20; round++) {
		struct series series;
		fill(&series, HISTOGRAM_COUNTER_PRECISION);
		const struct timeline *timeline = &series.timeline;
		assert_in_range(array_count(&timeline->buckets, struct tally), BUCKETS / 2,
				BUCKETS);
		check_span(series.total, 0, INT64_MAX);
		int64_t width_ns = INT64_C(1) << timeline->shift;
		for (int64_t i = timeline->first; i < timeline->first + BUCKETS; i++)
			check_span(timeline_tally(timeline, i * width_ns, (i + 1) * width_ns),
				   i * width_ns, (i + 1) * width_ns);
		series_finish(&series);
	}
}

static void test_spans_that_overlap_deeply_get_wider_buckets(void **state)
{
	(void)state;
	const int64_t length_ns = 8192, count = 2000;
	_Atomic int64_t memory_left = 0;
	struct timeline timeline = { (size_t)length_ns, .memory_left = &memory_left };
	for (int64_t i = 0; i < count; i++) {
		timeline_add(&timeline, 0, length_ns, &(struct tally){ 1, 1, 1, 1, 1 });
		if (i == 100)
			assert_int_equal(array_count(&timeline.buckets, struct tally), length_ns);
	}
	assert_int_equal(array_count(&timeline.buckets, struct tally), TIMELINE_PLAIN_CAPACITY);
	assert_true(timeline_tally(&timeline, 0, length_ns).weight == (double)count);
	timeline_finish(&timeline);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_percentiles_are_as_close_as_promised),
		cmocka_unit_test(test_no_bin_is_wider_than_promised),
		cmocka_unit_test(test_each_bucket_holds_its_own_time),
		cmocka_unit_test(test_spans_that_overlap_deeply_get_wider_buckets),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
