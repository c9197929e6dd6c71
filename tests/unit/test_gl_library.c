#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "probes/app/gl/gputap-gl.h"
#include "probes/app/transport/protocol.h"
#include "tests/support/fake_gl.h"

static struct gputap_gl_timer *timer;

static int set_up(void **state)
{
	(void)state;
	fake_gl_reset();
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	gputap_gl_timer_destroy(timer);
	timer = NULL;
	return !fake_gl.is_lost && (fake_gl.error || fake_gl.live_queries) ? -1 : 0;
}

static void create(unsigned queries)
{
	timer = gputap_gl_timer_create(fake_gl_load, NULL, queries);
	assert_non_null(timer);
}

static void time_frame(int64_t timestamp, uint64_t gpu_ns)
{
	fake_gl.draw_ns = gpu_ns;
	assert_int_equal(gputap_gl_timer_start(timer), GPUTAP_GL_OK);
	assert_int_equal(gputap_gl_timer_set_timestamp(timer, timestamp), GPUTAP_GL_OK);
	fake_gl_draw();
	assert_int_equal(gputap_gl_timer_stop(timer), GPUTAP_GL_OK);
	fake_gl_swap();
}

static int64_t expect_row(int64_t timestamp, int64_t gpu_ns)
{
	struct gputap_gl_measurement row;
	assert_true(gputap_gl_timer_take(timer, &row));
	assert_int_equal(row.timestamp, timestamp);
	assert_int_equal(row.gpu_ns, gpu_ns);
	return row.cpu_ns;
}

static void expect_unsupported(const char *part_of_reason)
{
	const char *reason;
	assert_false(gputap_gl_is_supported(fake_gl_load, &reason));
	assert_non_null(strstr(reason, part_of_reason));
}

static void says_why_timing_is_unsupported(void **state)
{
	(void)state;
	assert_true(gputap_gl_is_supported(fake_gl_load, NULL));
	setenv(NO_GPU_VARIABLE, "1", 1);
	expect_unsupported(NO_GPU_VARIABLE);
	unsetenv(NO_GPU_VARIABLE);
	fake_gl.timestamp_bits = fake_gl.elapsed_bits = 0;
	expect_unsupported("no timer queries");

	fake_gl_reset();
	fake_gl.extension = "GL_EXT_disjoint_timer_query_webgl2";
	expect_unsupported("no timer queries");
	fake_gl.renderer = "zink (llvmpipe (LLVM 15.0.6, 256 bits))";
	expect_unsupported("false durations");
	fake_gl.is_lost = true;
	expect_unsupported("context");
}

static void works_on_desktop_gl_around_a_query_buffer(void **state)
{
	(void)state;
	fake_gl.version = "3.2 (Core Profile) Fake";
	expect_unsupported("no timer queries");
	fake_gl.extension = "GL_ARB_timer_query";
	assert_true(gputap_gl_is_supported(fake_gl_load, NULL));

	fake_gl.version = "4.6.0 Fake";
	fake_gl.query_buffer = 7;
	create(0);
	time_frame(1, 300);
	expect_row(1, 300);
	assert_int_equal(fake_gl.query_buffer, 7);
}

static void refuses_calls_out_of_order(void **state)
{
	(void)state;
	assert_null(gputap_gl_timer_create(fake_gl_load, NULL, GPUTAP_GL_MAX_QUERIES + 1));
	assert_int_equal(gputap_gl_timer_start(NULL), GPUTAP_GL_MISUSE);
	create(1);
	assert_int_equal(gputap_gl_timer_stop(timer), GPUTAP_GL_MISUSE);
	assert_int_equal(gputap_gl_timer_set_timestamp(timer, 1), GPUTAP_GL_MISUSE);
	errno = EDOM;
	assert_int_equal(gputap_gl_timer_start(timer), GPUTAP_GL_OK);
	assert_int_equal(gputap_gl_timer_start(timer), GPUTAP_GL_MISUSE);
	assert_int_equal(gputap_gl_timer_stop(timer), GPUTAP_GL_OK);
	assert_int_equal(gputap_gl_timer_stop(timer), GPUTAP_GL_MISUSE);
	assert_int_equal(gputap_gl_timer_count(timer), 1);
	assert_int_equal(errno, EDOM);
}

static void skips_while_all_queries_are_in_flight(void **state)
{
	(void)state;
	fake_gl.latency_frames = 100;
	create(0);
	for (int i = 1; i <= 3; i++)
		time_frame(i, 100 * (uint64_t)i);
	assert_int_equal(gputap_gl_timer_poll(timer), GPUTAP_GL_NOT_YET);
	assert_int_equal(gputap_gl_timer_start(timer), GPUTAP_GL_BUSY);
	assert_int_equal(gputap_gl_timer_start(timer), GPUTAP_GL_BUSY);
	assert_int_equal(gputap_gl_timer_stop(timer), GPUTAP_GL_BUSY);
	assert_int_equal(gputap_gl_timer_losses(timer).skipped, 2);
	assert_int_equal(gputap_gl_timer_count(timer), 0);

	fake_gl.latency_frames = 0;
	time_frame(4, 400);
	assert_int_equal(gputap_gl_timer_count(timer), 4);
	for (int i = 1; i <= 4; i++)
		expect_row(i, 100 * i);
}

static void discards_an_impossible_result_with_its_own_row(void **state)
{
	(void)state;
	fake_gl.latency_frames = 100;
	create(4);
	time_frame(1, 100);
	time_frame(2, 3600 * NS_PER_S);
	time_frame(3, (uint64_t)-50);
	gputap_gl_timer_start(timer);
	gputap_gl_timer_set_timestamp(timer, 4);
	usleep(5000);
	gputap_gl_timer_stop(timer);

	fake_gl.latency_frames = 0;
	assert_int_equal(gputap_gl_timer_poll(timer), GPUTAP_GL_OK);
	assert_int_equal(gputap_gl_timer_poll(timer), GPUTAP_GL_FAILED);
	expect_row(1, 100);
	assert_true(expect_row(4, 0) >= 5 * NS_PER_MS);
	assert_int_equal(gputap_gl_timer_losses(timer).discarded, 2);
}

static void discards_what_was_in_flight_when_the_clock_was_disturbed(void **state)
{
	(void)state;
	fake_gl.is_disjoint = true;
	fake_gl.latency_frames = 2;
	create(0);
	time_frame(1, 100);
	time_frame(2, 200);
	expect_row(1, 100);

	/* Whoever reads the flag first clears it. */
	struct gputap_gl_timer *other = gputap_gl_timer_create(fake_gl_load, "Other", 0);
	uint32_t before = gputap_gl_timer_disjoint_count(other);
	fake_gl.is_disjoint = true;
	assert_int_not_equal(gputap_gl_timer_disjoint_count(other), before);
	gputap_gl_timer_destroy(other);

	time_frame(3, 300);
	fake_gl_swap();
	expect_row(3, 300);
	assert_int_equal(gputap_gl_timer_losses(timer).discarded, 1);
}

static void a_lost_context_fails_and_is_not_waited_for(void **state)
{
	(void)state;
	create(0);
	time_frame(1, 100);
	fake_gl.is_lost = true;
	assert_int_equal(gputap_gl_timer_poll(timer), GPUTAP_GL_FAILED);
	assert_int_equal(gputap_gl_timer_count(timer), 0);
}

static void a_narrow_counter_wraps(void **state)
{
	(void)state;
	fake_gl.timestamp_bits = 36;
	fake_gl.clock = (UINT64_C(1) << 36) - 100;
	create(0);
	time_frame(1, 500);
	expect_row(1, 500);
}

static void nested_timers_yield_where_timestamps_have_no_bits(void **state)
{
	(void)state;
	fake_gl.timestamp_bits = 0;
	create(0);
	struct gputap_gl_timer *outer = gputap_gl_timer_create(fake_gl_load, "Outer", 0);
	time_frame(1, 100);
	gputap_gl_timer_start(outer);
	time_frame(2, 200);
	gputap_gl_timer_stop(outer);
	expect_row(1, 100);
	expect_row(2, -1);
	struct gputap_gl_measurement row;
	assert_true(gputap_gl_timer_take(outer, &row));
	assert_int_equal(row.gpu_ns, 200);
	gputap_gl_timer_destroy(outer);
}

static void dumps_as_text_and_clears(void **state)
{
	(void)state;
	create(0);
	time_frame(-7, 100);
	FILE *full = fopen("/dev/full", "we");
	assert_int_equal(gputap_gl_timer_dump(timer, full), GPUTAP_GL_FAILED);
	fclose(full);

	char text[256] = "", expected[256];
	FILE *file = fmemopen(text, sizeof(text), "w");
	assert_int_equal(gputap_gl_timer_dump(timer, file), GPUTAP_GL_OK);
	assert_int_equal(gputap_gl_timer_count(timer), 0);
	fclose(file);
	format_into(expected, sizeof(expected), "timestamp gpu_duration cpu_duration\n-7 100 %ld\n",
		    strtol(strrchr(text, ' '), NULL, 10));
	assert_string_equal(text, expected);
}

static void forgets_the_oldest_rows_if_nobody_reads(void **state)
{
	(void)state;
	create(0);
	for (int i = 0; i < GPUTAP_GL_MAX_MEASUREMENTS + 5; i++)
		time_frame(i, 10);
	assert_int_equal(gputap_gl_timer_count(timer), GPUTAP_GL_MAX_MEASUREMENTS);
	assert_int_equal(gputap_gl_timer_losses(timer).forgotten, 5);
	for (int i = 0; i < GPUTAP_GL_MAX_MEASUREMENTS; i++)
		expect_row(i + 5, 10);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	setenv(FRAMES_SOCKET_VARIABLE, "@gputap-test-nobody-listens", 1);
	const struct CMUnitTest tests[] = {
		TEST(says_why_timing_is_unsupported),
		TEST(works_on_desktop_gl_around_a_query_buffer),
		TEST(refuses_calls_out_of_order),
		TEST(skips_while_all_queries_are_in_flight),
		TEST(discards_an_impossible_result_with_its_own_row),
		TEST(discards_what_was_in_flight_when_the_clock_was_disturbed),
		TEST(a_lost_context_fails_and_is_not_waited_for),
		TEST(a_narrow_counter_wraps),
		TEST(nested_timers_yield_where_timestamps_have_no_bits),
		TEST(dumps_as_text_and_clears),
		TEST(forgets_the_oldest_rows_if_nobody_reads),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
