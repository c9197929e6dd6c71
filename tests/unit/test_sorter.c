#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "metrics/reader/sorter.h"

#include <cmocka.h>

struct progress {
	struct sorted_event latest;
	uint64_t count;
};

/* An event's track_uuid says when it was added. */
static bool take(void *data, const struct sorted_event *event)
{
	struct progress *progress = data;
	if (progress->count++ > 0) {
		assert_true(event->time_ns >= progress->latest.time_ns);
		assert_true(event->time_ns > progress->latest.time_ns ||
			    event->track_uuid > progress->latest.track_uuid);
	}
	progress->latest = *event;
	return true;
}

static void test_events_come_by_time_and_then_as_added(void **state)
{
	(void)state;
	static const uint64_t counts[] = { 0, 1, 2, 3, 1000, 32768, 32769, 100000 };
	unsigned short seed[3] = { 1, 2, 3 };
	for (size_t i = 0; i < sizeof(counts) / sizeof(counts[0]); i++) {
		for (long stretch = 1; stretch <= 1000000; stretch *= 100) {
			struct sorter sorter;
			sorter_init(&sorter);
			int64_t time_ns = 0;
			for (uint64_t added = 0; added < counts[i]; added++) {
				time_ns = nrand48(seed) % stretch ? time_ns + nrand48(seed) % 2
								  : nrand48(seed) % 500;
				sorter_add(&sorter, EVENT_MARK, time_ns)->track_uuid = added;
			}
			struct progress progress = { 0 };
			sorter_drain(&sorter, take, &progress);
			assert_int_equal(progress.count, counts[i]);
			sorter_finish(&sorter);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_events_come_by_time_and_then_as_added),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
