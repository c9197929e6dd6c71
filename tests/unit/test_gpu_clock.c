#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/frame.h"
#include "base/util.h"
#include "probes/app/gl/gpu_clock.h"

#define START_NS (1000 * NS_PER_S)
#define FRAME_NS (NS_PER_S / 60)
#define QUEUED_NS (5 * NS_PER_MS)

struct run {
	int bits;
	int drift_ppm;
	int64_t jump_ns; /* halfway through */

	int readings;
	int unknown;
	int64_t worst_error_ns;
};

static uint64_t gpu_time(const struct run *run, const struct gpu_clock *clock, int64_t ns)
{
	int64_t jump_ns = ns > START_NS + 600 * NS_PER_S ? run->jump_ns : 0;
	return (uint64_t)(123456789 + ns + ns / 1000000 * run->drift_ppm + jump_ns) & clock->mask;
}

/* Twenty minutes of frames. Each reading is noted up to 20 us late. */
static void simulate(struct run *run)
{
	struct gpu_clock clock = { .mask = UINT64_MAX >> (64 - run->bits) };
	for (int64_t ns = START_NS; ns < START_NS + 1200 * NS_PER_S; ns += FRAME_NS) {
		int64_t now_ns = ns + FRAME_NS;
		if (gpu_clock_wants_reading(&clock, now_ns))
			gpu_clock_add_reading(&clock, gpu_time(run, &clock, now_ns),
					      now_ns + run->readings++ * 7919 % 20000);
		int64_t mapped_ns =
			gpu_clock_map(&clock, gpu_time(run, &clock, ns + QUEUED_NS), ns, now_ns);
		if (mapped_ns == FRAME_UNKNOWN)
			run->unknown++;
		else
			run->worst_error_ns =
				MAX(run->worst_error_ns, llabs(mapped_ns - ns - QUEUED_NS));
	}
}

static void follows_drift_and_wraps_with_few_readings(void **state)
{
	(void)state;
	struct run runs[] = { { .bits = 64, .drift_ppm = 50 },
			      { .bits = 36, .drift_ppm = 50 },
			      { .bits = 30, .drift_ppm = -200 } };
	for (size_t i = 0; i < ARRAY_LEN(runs); i++) {
		simulate(&runs[i]);
		assert_int_equal(runs[i].unknown, 0);
		assert_in_range(runs[i].worst_error_ns, 0, 250 * NS_PER_US);
		assert_in_range(runs[i].readings, 1, 45);
	}
}

static void places_nothing_wrongly_after_a_jump(void **state)
{
	(void)state;
	struct run run = { .bits = 64, .drift_ppm = 50, .jump_ns = -5 * NS_PER_S };
	simulate(&run);
	assert_in_range(run.unknown, 1, 61);
	assert_in_range(run.worst_error_ns, 0, 250 * NS_PER_US);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(follows_drift_and_wraps_with_few_readings),
		cmocka_unit_test(places_nothing_wrongly_after_a_jump),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
