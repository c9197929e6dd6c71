/* When a GPU's time may be a wait for the app. All times here are in ms. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/clock.h"
#include "base/frame.h"
#include "base/util.h"
#include "probes/app/gl/span.h"

#define UNPLACED (-1)

/* The app issues the span from time 0 on. */
static const struct {
	const char *name;
	int issued, gpu_begin, gpu, off_cpu;
	bool draws_on_app_thread, may_be_a_wait;
} cases[] = {
	{ "a sleep before the driver submits anything", 30, 30, 2, 29, false, false },
	{ "a sleep after the driver submitted by itself", 30, 1, 30, 29, false, true },
	{ "a sleep, and then more work", 10, 0, 16, 9, false, true },
	{ "a GPU that keeps up with a busy thread", 16, 1, 16, 0, false, true },
	{ "a slow GPU that starts early", 4, 1, 16, 0, false, false },
	{ "a slow GPU that holds the thread back", 15, 18, 16, 14, false, false },
	{ "no common clock, and the app's own pace", 30, UNPLACED, 31, 0, false, true },
	{ "no common clock, and another pace", 4, UNPLACED, 16, 0, false, false },
	{ "a software driver at work", 30, 0, 30, 0, true, false },
	{ "a software driver asleep", 30, 0, 30, 28, true, true },
};

static void tells_work_from_what_may_be_a_wait(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct gl_span span = { 0, cases[i].issued * NS_PER_MS };
		int64_t gpu_begin_ns = cases[i].gpu_begin == UNPLACED
					       ? FRAME_UNKNOWN
					       : cases[i].gpu_begin * NS_PER_MS;
		struct gl_span_totals totals = { .gpu_ns = cases[i].gpu * NS_PER_MS,
						 .off_cpu_ns = cases[i].off_cpu * NS_PER_MS };
		totals.possible_wait_ns = span_possible_wait_ns(&span, gpu_begin_ns, totals.gpu_ns);
		if (spans_may_be_a_wait(&totals, cases[i].draws_on_app_thread) !=
		    cases[i].may_be_a_wait)
			fail_msg("%s", cases[i].name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(tells_work_from_what_may_be_a_wait) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
