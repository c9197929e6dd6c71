/*
 * A libi915_perf with one metric set of three counters. After its description, each counter has
 * $FAKE_ADDED_POINTERS more: none in IGT 1.27, and two from 1.28 on.
 */
#include <stdlib.h>
#include <string.h>

#include "probes/intel/igt_abi.h"
#include "tests/support/fake_device.h"

struct metrics {
	struct igt_perf perf;
	struct igt_set set;
	const void *counters[64];
};

static uint64_t read_a1(const struct igt_perf *perf, const struct igt_set *set,
			const uint64_t *deltas)
{
	(void)perf;
	return deltas[set->a_offset + 1];
}

struct igt_perf *intel_perf_for_devinfo(uint32_t device_id)
{
	static const char *const symbols[] = { "First", "Second", "Third" };
	struct metrics *metrics = xcalloc(1, sizeof(*metrics));
	struct igt_set *set = &metrics->set;
	*set = (struct igt_set){
		.symbol = "Only",
		.counters = metrics->counters,
		.counter_count = ARRAY_LEN(symbols),
		.report_format = 10,
		.clock_offset = 1,
		.a_offset = 2,
		.b_offset = 38,
		.c_offset = 46,
		.perfcnt_offset = 54,
		.link = { &metrics->perf.sets, &metrics->perf.sets },
	};
	metrics->perf.sets = (struct igt_link){ &set->link, &set->link };
	metrics->perf.device.device_id = device_id;

	const void **next = metrics->counters;
	for (size_t i = 0; i < ARRAY_LEN(symbols); i++) {
		struct igt_counter_head head = { set, "A name", symbols[i], "A description." };
		struct igt_counter_tail tail = { .unit = IGT_UNIT_PIXELS, .read_integer = read_a1 };
		memcpy((void *)next, &head, sizeof(head));
		next += sizeof(head) / sizeof(*next) +
			(size_t)fake_setting("FAKE_ADDED_POINTERS", 0);
		memcpy((void *)next, &tail, sizeof(tail));
		next += sizeof(tail) / sizeof(*next);
	}
	return &metrics->perf;
}

/* No stream is opened with this library. */
void intel_perf_accumulate_reports(void)
{
	abort();
}
