/* Random samples, encoded, thinned and read back, give the statistics computed directly. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "daemon/encoder/runs.h"
#include "metrics/reader/read.h"
#include "protos/optional.h"
#include "tests/support/unit.h"

#define COUNTERS 4
#define TICKS 1500

struct weighted {
	double value;
	double weight;
};

struct expected {
	struct weighted spans[TICKS];
	size_t count;
	int64_t last_ns;
	double value;
};

static const uint32_t ids[COUNTERS] = { 1, 2, 300, 70000 };
static char *const names[COUNTERS] = { "a", "b", "c", "d" };

static void describe(struct packets *out)
{
	Perfetto__GpuCounterDescriptor__Spec specs[COUNTERS], *pointers[COUNTERS];
	for (size_t i = 0; i < COUNTERS; i++) {
		perfetto__gpu_counter_descriptor__spec__init(pointers[i] = &specs[i]);
		SET_OPTIONAL(&specs[i], counter_id, ids[i]);
		specs[i].name = names[i];
	}
	Perfetto__GpuCounterDescriptor descriptor = PERFETTO__GPU_COUNTER_DESCRIPTOR__INIT;
	descriptor.specs = pointers;
	descriptor.n_specs = COUNTERS;
	packets_add_descriptor(out, 0, &descriptor);
}

static double random_value(uint64_t *seed)
{
	switch (random_below(seed, 5)) {
	case 0:
		return NAN;
	case 1:
		return 0;
	case 2:
		return random_below(seed, 1000) * 1e9;
	default:
		return random_below(seed, 100000) / 7.0 - 100;
	}
}

static void encode(uint64_t seed, struct packets *out, struct expected *expected)
{
	struct value_runs runs;
	runs_init(&runs, ids, COUNTERS);
	describe(out);
	int64_t time_ns = NS_PER_S;
	for (int tick = 0; tick < TICKS; tick++) {
		time_ns += 1 + random_below(&seed, 20 * NS_PER_MS);
		struct counter_value values[COUNTERS];
		size_t count = 0;
		for (unsigned i = 0; i < COUNTERS; i++) {
			struct expected *counter = &expected[i];
			if (tick > 0 && random_below(&seed, 30) == 0)
				continue;
			/* The first counter changes at every tick, the last in one of 28. */
			if (random_below(&seed, 1 + i * i * i) == 0)
				counter->value = random_value(&seed);
			values[count++] =
				(struct counter_value){ .id = ids[i], .value = counter->value };
			if (!isnan(counter->value))
				counter->spans[counter->count++] = (struct weighted){
					counter->value,
					tick ? (double)(time_ns - counter->last_ns) : 0
				};
			counter->last_ns = time_ns;
		}
		runs_add(&runs, out, time_ns, values, count);
		if (random_below(&seed, 50) == 0)
			runs_close(&runs, out);
	}
	runs_close(&runs, out);
	runs_finish(&runs);
}

static int compare_spans(const void *a, const void *b)
{
	const struct weighted *left = a, *right = b;
	return (left->value > right->value) - (left->value < right->value);
}

static double percentile(const struct expected *expected, double weight)
{
	const struct weighted *span = expected->spans;
	while ((weight -= span->weight) > 0)
		span++;
	return span->value;
}

static void assert_near(double found, double wanted, double tolerance)
{
	if (!(fabs(found - wanted) <= tolerance * fabs(wanted)))
		fail_msg("found %.12g, and wanted %.12g", found, wanted);
}

static const struct track *track_named(const struct run *run, const char *name)
{
	array_for_each(struct track *const, track, &run->tracks) {
		if (strcmp((*track)->name, name) == 0)
			return *track;
	}
	return NULL;
}

static void check(struct expected *expected, const struct track *track)
{
	qsort(expected->spans, expected->count, sizeof(struct weighted), compare_spans);
	double sum = 0, weight = 0;
	for (size_t i = 0; i < expected->count; i++) {
		sum += expected->spans[i].value * expected->spans[i].weight;
		weight += expected->spans[i].weight;
	}
	struct statistics found = series_statistics(&track->series);
	assert_near(found.min, expected->spans[0].value, 0);
	assert_near(found.max, expected->spans[expected->count - 1].value, 0);
	assert_near(found.avg, sum / weight, 1e-9);
	assert_near(found.p50, percentile(expected, 0.50 * weight), 0.005);
	assert_near(found.p95, percentile(expected, 0.95 * weight), 0.005);
	assert_near(found.p99, percentile(expected, 0.99 * weight), 0.005);
}

static void thinning_changes_no_statistic(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= 100; seed++) {
		struct expected *expected = xcalloc(COUNTERS, sizeof(*expected));
		struct packets out = { .sequence_id = 1 };
		encode(seed, &out, expected);

		FILE *file = tmpfile();
		assert_int_equal(fwrite(out.bytes.data, out.bytes.size, 1, file), 1);
		assert_int_equal(fseek(file, 0, SEEK_SET) | fflush(file), 0);
		struct problem problem;
		struct run *run =
			run_read(fileno(file), "trace", &(struct read_request){ 0 }, &problem);
		assert_non_null(run);
		for (size_t i = 0; i < COUNTERS; i++)
			check(&expected[i], track_named(run, names[i]));
		assert_true(track_named(run, "d")->series.samples < TICKS / 4);

		run_destroy(run);
		fclose(file);
		packets_finish(&out);
		free(expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(thinning_changes_no_statistic) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
