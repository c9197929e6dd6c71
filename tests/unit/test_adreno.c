#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "probes/adreno/chip.h"
#include "probes/adreno/kgsl_slumber.h"
#include "probes/adreno/totals.h"

#define WORD (UINT64_C(1) << 32)

static void test_only_a_leap_to_just_short_of_a_carry_may_be_torn(void **state)
{
	(void)state;
	assert_true(adreno_total_may_be_torn(2 * WORD - 3, WORD - 5000));
	assert_false(adreno_total_may_be_torn(WORD - 3, WORD - 5000));
	assert_false(adreno_total_may_be_torn(WORD + 5000, WORD - 5000));
	assert_false(adreno_total_may_be_torn(7 * WORD + 12345, 0));
	assert_false(adreno_total_may_be_torn(9 * WORD - 3, 9 * WORD - 3));
}

static void expect(struct kgsl_interval interval, bool *clears_core, enum kgsl_fate core,
		   enum kgsl_fate bus)
{
	struct kgsl_fates fates = kgsl_judge_interval(&interval, clears_core);
	assert_int_equal(fates.core, core);
	assert_int_equal(fates.bus, bus);
}

static const struct kgsl_interval wake = { .knows_boots = true,
					   .knows_faults = true,
					   .booted = true,
					   .could_slumber = true,
					   .had_work = true };

static void test_a_boot_clears_the_bus_counters_even_if_none_fell(void **state)
{
	(void)state;
	expect(wake, &(bool){ false }, KGSL_RAN_ON, KGSL_CLEARED);
}

static void test_a_chip_that_once_cleared_all_counters_does_so_at_each_boot(void **state)
{
	(void)state;
	bool clears_core = false;
	struct kgsl_interval interval = wake;
	interval.core_fell = true;
	expect(interval, &clears_core, KGSL_CLEARED, KGSL_CLEARED);
	expect(wake, &clears_core, KGSL_CLEARED, KGSL_CLEARED);

	interval = wake;
	interval.clock_is_old = true;
	expect(interval, &clears_core, KGSL_RAN_ON, KGSL_CLEARED);
}

static void test_work_that_may_have_been_slept_on_is_lost(void **state)
{
	(void)state;
	struct kgsl_interval interval = wake;
	interval.was_unwatched = true;
	expect(interval, &(bool){ false }, KGSL_RAN_ON, KGSL_LOST);
	interval.had_work = false;
	expect(interval, &(bool){ false }, KGSL_RAN_ON, KGSL_CLEARED);
	expect(interval, &(bool){ true }, KGSL_LOST, KGSL_LOST);
}

static void test_without_the_boot_count_only_a_fall_shows_a_boot(void **state)
{
	(void)state;
	struct kgsl_interval interval = { .had_work = true };
	expect(interval, &(bool){ false }, KGSL_RAN_ON, KGSL_RAN_ON);
	interval.could_slumber = true;
	expect(interval, &(bool){ false }, KGSL_RAN_ON, KGSL_LOST);
	interval.bus_fell = true;
	expect(interval, &(bool){ false }, KGSL_RAN_ON, KGSL_CLEARED);
}

static void test_a_fall_without_a_boot_is_a_loss(void **state)
{
	(void)state;
	expect((struct kgsl_interval){ .core_fell = true }, &(bool){ false }, KGSL_LOST, KGSL_LOST);
	expect((struct kgsl_interval){ .bus_fell = true }, &(bool){ false }, KGSL_RAN_ON,
	       KGSL_LOST);
}

static void test_chips_go_by_id_and_not_by_its_digits(void **state)
{
	(void)state;
	assert_int_equal(adreno_chip_find(0x07000200)->family, ADRENO_A6XX);
	assert_string_equal(adreno_chip_find(0x07030002)->name, "Adreno 725");
	assert_string_equal(adreno_chip_find(0x06050002)->name, "Adreno 650");
	assert_string_equal(adreno_chip_find(0x44050a31)->name, "Adreno 840");
	assert_null(adreno_chip_find(0x05040001));
	assert_null(adreno_chip_find(0x06070000));
	assert_null(adreno_chip_find(0x44990000));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_only_a_leap_to_just_short_of_a_carry_may_be_torn),
		cmocka_unit_test(test_a_boot_clears_the_bus_counters_even_if_none_fell),
		cmocka_unit_test(test_a_chip_that_once_cleared_all_counters_does_so_at_each_boot),
		cmocka_unit_test(test_work_that_may_have_been_slept_on_is_lost),
		cmocka_unit_test(test_without_the_boot_count_only_a_fall_shows_a_boot),
		cmocka_unit_test(test_a_fall_without_a_boot_is_a_loss),
		cmocka_unit_test(test_chips_go_by_id_and_not_by_its_digits),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
