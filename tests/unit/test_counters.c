/* From a probe's table to values and descriptors. */
#include <math.h>

#include "base/clock.h"
#include "daemon/encoder/descriptor.h"
#include "daemon/recording/meter.h"
#include "probes/gpu.h"
#include "tests/support/unit.h"

#define TICK_NS (10 * NS_PER_MS)

struct fixture {
	struct gpu *gpu;
	struct source *source;
	struct array choices;
	struct meter meter;
};

static int set_up(void **state)
{
	static const struct source_ops no_ops = { 0 };
	static struct fixture fixture;
	static const struct gpu_identity unknown;
	fixture = (struct fixture){ .gpu = gpu_create(0, &unknown) };
	struct source *source = fixture.source = source_create(fixture.gpu, "test", &no_ops, NULL);
	unsigned block = source_add_block(source, (struct counter_block){ "TP", "Textures", 12 });
	source_add_input(source, "level", (struct source_input){ .kind = INPUT_LEVEL });
	source_add_input(source, "total",
			 (struct source_input){ .kind = INPUT_TOTAL, .block = block });
	source_add_input(source, "busy_ns", (struct source_input){ .kind = INPUT_BUSY_NS });
	*state = &fixture;
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;
	meter_finish(&fixture->meter);
	array_finish(&fixture->choices);
	gpu_destroy(fixture->gpu);
	return 0;
}

static const struct counter *choose(struct fixture *fixture, const char *formula, uint32_t unit)
{
	struct counter_spec spec = {
		formula, "A test.", unit, GROUP_MEMORY | GROUP_COMPUTE, formula, COUNTER_DEFAULT,
	};
	if (!source_add_counters(fixture->source, &spec, 1))
		return NULL;
	size_t index = array_count(&fixture->choices, struct counter_choice);
	struct counter **counters = fixture->source->counters.data;
	struct counter_choice choice = { fixture->source, counters[index], (uint32_t)index + 1 };
	array_append(&fixture->choices, &choice, sizeof(choice));
	meter_finish(&fixture->meter);
	meter_init(&fixture->meter, &fixture->choices);
	return choice.counter;
}

static double tick(struct fixture *fixture, const struct counter *counter, double level,
		   uint64_t total)
{
	union reading readings[] = { { .level = level }, { .total = total }, { .total = total } };
	meter_advance(&fixture->meter, readings, fixture->meter.time_ns + TICK_NS);
	struct counter_choice choice = { .counter = counter };
	double value;
	meter_evaluate(&fixture->meter, &(struct array){ .data = &choice, .size = sizeof(choice) },
		       &value);
	return value;
}

static void formulas_follow_the_usual_rules(void **state)
{
	struct fixture *fixture = *state;
	source_define_number(fixture->source, "cores", 4);
	assert_true(source_define(fixture->source, "both", "level + total"));
	static const struct {
		const char *formula;
		double value;
	} cases[] = {
		{ "20 - 2 * level - 1", 13 },
		{ "24 / cores / 2", 3 },
		{ "2 * both", 26 },
		{ "max(1, level, 2) + min(cores, 1e3)", 7 },
		{ "(level + 1) * total / t", 4000 },
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		const struct counter *counter = choose(fixture, cases[i].formula, UNIT_NONE);
		tick(fixture, counter, 0, 5);
		assert_float_equal(tick(fixture, counter, 3, 15), cases[i].value, 1e-6);
	}
	assert_null(choose(fixture, "level + absent", UNIT_NONE));
	assert_null(choose(fixture, "(level", UNIT_NONE));
	assert_null(choose(fixture, "2 * both", UNIT_NONE));
}

static void idle_ratio_is_unknown_but_no_problem(void **state)
{
	struct fixture *fixture = *state;
	const struct counter *counter = choose(fixture, "min(100, level / total)", UNIT_PERCENT);
	tick(fixture, counter, 0, 7);
	assert_true(isnan(tick(fixture, counter, 0, 7)));
	assert_null(fixture->meter.problem);
	assert_true(isnan(tick(fixture, counter, NAN, 8)));
	assert_non_null(fixture->meter.problem);
}

static void huge_totals_keep_their_last_digits(void **state)
{
	struct fixture *fixture = *state;
	const struct counter *counter = choose(fixture, "total", UNIT_NONE);
	assert_true(isnan(tick(fixture, counter, 0, UINT64_MAX - 5)));
	assert_true(tick(fixture, counter, 0, UINT64_MAX - 4) == 1);
	assert_true(isnan(tick(fixture, counter, 0, 3)));
	assert_true(tick(fixture, counter, 0, 5) == 2);
}

static void percentage_allows_skew_and_nothing_more(void **state)
{
	struct fixture *fixture = *state;
	const struct counter *counter = choose(fixture, "level", UNIT_PERCENT);
	assert_true(tick(fixture, counter, 101, 0) == 100);
	assert_true(isnan(tick(fixture, counter, 655, 0)));
	assert_true(isnan(tick(fixture, counter, -1, 0)));
}

static void lump_of_busy_time_spreads_and_is_not_lost(void **state)
{
	struct fixture *fixture = *state;
	const struct counter *counter = choose(fixture, "busy_ns / t / 1e7", UNIT_PERCENT);
	tick(fixture, counter, 0, 0);
	static const double expected[] = { 100, 100, 50, 0 };
	for (size_t i = 0; i < ARRAY_LEN(expected); i++)
		assert_float_equal(tick(fixture, counter, 0, 25 * NS_PER_MS), expected[i], 1e-6);
}

static void descriptor_has_units_peaks_groups_and_blocks(void **state)
{
	struct fixture *fixture = *state;
	choose(fixture, "level", UNIT_PERCENT);
	choose(fixture, "total",
	       UNIT_PIXEL | TIMES(UNIT_BYTE) | PER(UNIT_SECOND | TIMES(UNIT_WATT)));
	source_set_peak(fixture->source, "total", 2.5);

	struct pool pool = { 0 };
	const Perfetto__GpuCounterDescriptor *descriptor =
		descriptor_build(&pool, &fixture->choices);
	assert_int_equal(descriptor->n_specs, 2);
	assert_int_equal(descriptor->specs[0]->int_peak_value, 100);
	const Perfetto__GpuCounterDescriptor__Spec *spec = descriptor->specs[1];
	assert_true(spec->double_peak_value == 2.5 && spec->select_by_default);
	assert_true(spec->n_numerator_units == 2 && spec->n_denominator_units == 2 &&
		    spec->n_groups == 2);
	assert_memory_equal(spec->numerator_units, ((int32_t[]){ 26, 7 }), 8);
	assert_memory_equal(spec->denominator_units, ((int32_t[]){ 22, 29 }), 8);
	assert_memory_equal(spec->groups, ((int32_t[]){ 5, 6 }), 8);

	assert_int_equal(descriptor->n_blocks, 1);
	const Perfetto__GpuCounterDescriptor__Block *block = descriptor->blocks[0];
	assert_true(block->block_capacity == 12 && block->n_counter_ids == 1);
	assert_int_equal(block->counter_ids[0], spec->counter_id);
	pool_finish(&pool);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(formulas_follow_the_usual_rules),
		TEST(idle_ratio_is_unknown_but_no_problem),
		TEST(huge_totals_keep_their_last_digits),
		TEST(percentage_allows_skew_and_nothing_more),
		TEST(lump_of_busy_time_spreads_and_is_not_lost),
		TEST(descriptor_has_units_peaks_groups_and_blocks),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
