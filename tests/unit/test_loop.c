#include <unistd.h>

#include "base/clock.h"
#include "daemon/loop.h"
#include "tests/support/unit.h"

#define STEP_NS (4 * NS_PER_MS)

/* Jumps at each reading, as the clock does for a thread that is pre-empted between two. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now)
{
	static int64_t now_ns;
	(void)clock;
	*now = timespec_from_ns(now_ns += STEP_NS);
	return 0;
}

static void count_call(void *data, uint32_t epoll_events)
{
	(void)epoll_events;
	++*(int *)data;
}

static void timer_fires_once_whichever_reading_passes_its_deadline(void **state)
{
	(void)state;
	/* The failure is a wait without end, which the alarm cuts short. */
	alarm(30);
	struct loop *loop = loop_create();
	int calls = 0;
	struct loop_watch *timer = loop_timer(loop, count_call, &calls);
	for (int64_t wait_ns = 0; wait_ns < 4 * STEP_NS; wait_ns += NS_PER_MS) {
		int64_t deadline_ns = clock_now_ns() + wait_ns;
		timer_set(timer, deadline_ns);
		for (calls = 0; calls == 0;)
			loop_dispatch(loop);
		assert_int_equal(calls, 1);
		assert_true(clock_now_ns() > deadline_ns);
	}
	watch_destroy(timer);
	loop_destroy(loop);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(timer_fires_once_whichever_reading_passes_its_deadline),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
