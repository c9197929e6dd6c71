/* How counters are shaped for traced: merged into ticks, without NaN, and with zeros thinned. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/util.h"
#include "daemon/perfetto/ticks.h"
#include "tests/support/unit.h"

#define PERIOD_MS 10

static void add(struct traced_ticks *ticks, int64_t time_ms, uint32_t id, double value)
{
	ticks_add(ticks, time_ms * NS_PER_MS, &(struct counter_value){ .id = id, .value = value },
		  1);
}

static void print_counters(FILE *file, Perfetto__GpuCounterEvent__Counter *const *counters,
			   size_t count, bool are_hidden)
{
	for (size_t i = 0; i < count; i++) {
		const Perfetto__GpuCounterEvent__Counter *counter = counters[i];
		bool is_integer = counter->value_case ==
				  PERFETTO__GPU_COUNTER_EVENT__COUNTER__VALUE_INT_VALUE;
		fprintf(file, are_hidden ? " (%u=%g)" : " %u=%g", counter->counter_id,
			is_integer ? (double)counter->int_value : counter->double_value);
	}
}

/* Checks the packets, each worded as "TIME: ID=VALUE... (HIDDEN)...;", and takes them away. */
static void expect(struct packets *out, const char *wanted)
{
	char text[512] = "";
	FILE *file = fmemopen(text, sizeof(text), "w");
	Perfetto__Trace *trace = perfetto__trace__unpack(NULL, out->bytes.size, out->bytes.data);
	for (size_t i = 0; i < trace->n_packet; i++) {
		const Perfetto__GpuCounterEvent *event = trace->packet[i]->gpu_counter_event;
		fprintf(file, "%d:", (int)((int64_t)trace->packet[i]->timestamp / NS_PER_MS));
		print_counters(file, event->counters, event->n_counters, false);
		print_counters(file, event->gputap_counters, event->n_gputap_counters, true);
		fputs("; ", file);
	}
	fclose(file);
	perfetto__trace__free_unpacked(trace, NULL);
	packets_finish(out);
	assert_string_equal(text, wanted);
}

static void expect_in_the_end(struct traced_ticks *ticks, const char *wanted)
{
	struct packets out = { 0 };
	ticks_end_runs(ticks);
	ticks_write_all(ticks, &out);
	ticks_finish(ticks);
	expect(&out, wanted);
}

static void expect_series(const double *values, size_t count, const char *wanted)
{
	struct traced_ticks ticks = { .period_ns = PERIOD_MS * NS_PER_MS };
	for (size_t i = 0; i < count; i++)
		add(&ticks, (int64_t)(i + 1) * PERIOD_MS, 1, values[i]);
	expect_in_the_end(&ticks, wanted);
}

#define EXPECT_SERIES(wanted, ...) \
	expect_series((double[]){ __VA_ARGS__ }, ARRAY_LEN(((double[]){ __VA_ARGS__ })), wanted)

static void a_run_of_zeros_keeps_its_ends_and_its_ticks(void **state)
{
	(void)state;
	EXPECT_SERIES("10: 1=5; 20: 1=0; 30:; 40: 1=0; 50: 1=5; 60: 1=5; ", 5, 0, 0, 0, 5, 5);
	EXPECT_SERIES("10: 1=0; 20: 1=5; 30: 1=0; 40:; 50: 1=0; ", 0, 5, 0, 0, 0);
}

static void a_gap_is_closed_with_a_negative_zero(void **state)
{
	(void)state;
	EXPECT_SERIES("10: 1=5; 20: 1=-0; 30:; 40: 1=-0; 50: 1=7; ", 5, NAN, NAN, NAN, 7);
}

static void where_zeros_turn_to_gaps_a_hidden_sample_says_so(void **state)
{
	(void)state;
	EXPECT_SERIES("10: 1=0; 20:; 30: (1=0); 40: 1=-0; ", 0, 0, 0, NAN);
	EXPECT_SERIES("10: 1=0; 20:; 30: (1=-0); 40: 1=0; ", 0, NAN, NAN, 0);
	EXPECT_SERIES("10: 1=0; 20: (1=0); 30: (1=-0); 40: 1=0; 50: 1=5; ", 0, 0, NAN, 0, 5);
}

static void sources_share_a_packet_at_the_time_of_the_quickest(void **state)
{
	(void)state;
	struct traced_ticks ticks = { .period_ns = PERIOD_MS * NS_PER_MS };
	for (int64_t time_ms = 10; time_ms <= 30; time_ms += PERIOD_MS) {
		add(&ticks, time_ms, 1, 1);
		add(&ticks, time_ms + 2, 2, 2);
	}
	add(&ticks, 26, 3, 3);
	expect_in_the_end(&ticks, "10: 1=1 2=2; 20: 1=1 2=2; 30: 3=3 1=1 2=2; ");
}

static void a_source_that_comes_early_begins_a_new_tick(void **state)
{
	(void)state;
	struct traced_ticks ticks = { .period_ns = PERIOD_MS * NS_PER_MS };
	add(&ticks, 17, 1, 1);
	add(&ticks, 20, 1, 2);
	expect_in_the_end(&ticks, "17: 1=1; 20: 1=2; ");
}

static void ticks_wait_for_a_slow_sources_last_zero(void **state)
{
	(void)state;
	struct traced_ticks ticks = { .period_ns = PERIOD_MS * NS_PER_MS };
	struct packets out = { 0 };
	add(&ticks, 10, 2, 0);
	add(&ticks, 20, 2, 0);
	for (int64_t time_ms = 10; time_ms <= 50; time_ms += PERIOD_MS)
		add(&ticks, time_ms, 1, 1);
	ticks_write_settled(&ticks, &out);
	expect(&out, "10: 2=0 1=1; ");
	add(&ticks, 50, 2, 9);
	expect_in_the_end(&ticks, "20: 1=1 2=0; 30: 1=1; 40: 1=1; 50: 1=1 2=9; ");
}

static void a_flush_neither_loses_nor_repeats_a_last_zero(void **state)
{
	(void)state;
	struct traced_ticks ticks = { .period_ns = PERIOD_MS * NS_PER_MS };
	struct packets out = { 0 };
	add(&ticks, 10, 1, 0);
	add(&ticks, 20, 1, 0);
	ticks_write_all(&ticks, &out);
	add(&ticks, 30, 1, 0);
	ticks_write_all(&ticks, &out);
	expect(&out, "10: 1=0; 20:; 30:; ");
	add(&ticks, 40, 1, 4);
	expect_in_the_end(&ticks, "30: 1=0; 40: 1=4; ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_run_of_zeros_keeps_its_ends_and_its_ticks),
		cmocka_unit_test(a_gap_is_closed_with_a_negative_zero),
		cmocka_unit_test(where_zeros_turn_to_gaps_a_hidden_sample_says_so),
		cmocka_unit_test(sources_share_a_packet_at_the_time_of_the_quickest),
		cmocka_unit_test(a_source_that_comes_early_begins_a_new_tick),
		cmocka_unit_test(ticks_wait_for_a_slow_sources_last_zero),
		cmocka_unit_test(a_flush_neither_loses_nor_repeats_a_last_zero),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
