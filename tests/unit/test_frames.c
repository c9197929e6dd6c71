/* The recorder's end of the frames socket, fed by the real library in the same process. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "daemon/frames/file.h"
#include "daemon/frames/frame_server.h"
#include "daemon/frames/sender.h"
#include "probes/app/transport/stream.h"
#include "tests/support/fake_gl.h"

static struct seen {
	int frames, passes, refusals;
	uint64_t command_id;
	uint64_t dropped;
	int64_t unfinished_since_ns;
} seen;

static void count_frame(void *data, const struct frame *frame)
{
	(void)data;
	assert_int_equal(frame->pid, getpid());
	seen.command_id = frame->command_id;
	*(frame->pass_name ? &seen.passes : &seen.frames) += 1;
}

static void count_dropped(void *data, uint64_t count)
{
	(void)data;
	seen.dropped += count;
}

static void note_unfinished(void *data, int32_t pid, uint32_t uid, int64_t since_ns)
{
	(void)data, (void)pid;
	assert_int_equal(uid, getuid());
	seen.unfinished_since_ns = since_ns;
}

static void count_refusal(void *data, int32_t pid, const char *name, const char *reason)
{
	(void)data, (void)pid;
	assert_string_equal(name, "old");
	assert_string_equal(reason, REFUSAL_OTHER_VERSION);
	seen.refusals++;
}

static const struct frames_listener listener = {
	.frame = count_frame,
	.dropped = count_dropped,
	.unfinished = note_unfinished,
	.refused = count_refusal,
};

static void time_and_drain(struct frame_server *frames, struct gputap_gl_timer *timer, int count)
{
	for (int i = 0; i < count; i++) {
		gputap_gl_timer_start(timer);
		gputap_gl_timer_stop(timer);
	}
	gputap_gl_timer_count(timer);
	seen = (struct seen){ 0 };
	frame_server_admit_waiting(frames);
	frame_server_drain(frames);
}

static void reports_frames_overflow_and_a_frame_that_hangs(void **state)
{
	(void)state;
	char name[64];
	format_into(name, sizeof(name), "@gputap-test-%d-%lld", getpid(),
		    (long long)clock_now_ns());
	setenv(FRAMES_SOCKET_VARIABLE, name, 1);
	setenv(COMMAND_ID_VARIABLE, "fedcba9876543210", 1);
	struct loop *loop = loop_create();
	struct frame_server *frames = frame_server_create(loop, name, &listener, NULL);
	frame_server_set_recording(frames, true);
	fake_gl_reset();
	struct gputap_gl_timer *timer = gputap_gl_timer_create(fake_gl_load, NULL, 0);

	int64_t before_ns = clock_now_ns();
	time_and_drain(frames, timer, FRAME_RING_RECORDS + 7);
	assert_int_equal(seen.frames + (int)seen.dropped, FRAME_RING_RECORDS + 7);
	assert_in_range(seen.dropped, 7, 7 + 4); /* the room for the renderer and the driver */
	int64_t last_frame_ns = seen.unfinished_since_ns;
	assert_in_range(last_frame_ns, before_ns, clock_now_ns());

	time_and_drain(frames, timer, 0);
	assert_int_equal(seen.unfinished_since_ns, last_frame_ns);

	/* Nothing from before a recording shows in it. */
	frame_server_set_recording(frames, false);
	time_and_drain(frames, timer, 5);
	frame_server_set_recording(frames, true);
	time_and_drain(frames, timer, 0);
	assert_int_equal(seen.frames + seen.unfinished_since_ns, 0);

	time_and_drain(frames, timer, 3);
	assert_int_equal(seen.frames, 3);
	assert_int_equal(seen.command_id, UINT64_C(0xfedcba9876543210));

	/* Passes that would fill the ring leave room for frames. */
	struct gputap_gl_timer *pass = gputap_gl_timer_create(fake_gl_load, "Pass", 0);
	for (int i = 0; i < FRAME_RING_RECORDS; i++) {
		gputap_gl_timer_start(pass);
		gputap_gl_timer_stop(pass);
	}
	gputap_gl_timer_destroy(pass);
	time_and_drain(frames, timer, 100);
	assert_int_equal(seen.frames, 100);
	assert_int_equal(seen.passes + (int)seen.dropped, FRAME_RING_RECORDS);

	gputap_gl_timer_destroy(timer);
	time_and_drain(frames, NULL, 0);
	assert_int_equal(seen.unfinished_since_ns, 0);

	frame_server_destroy(frames);
	loop_destroy(loop);
}

static int64_t end_frame_after(struct app_stream *stream, int64_t interval_ns)
{
	struct frame_record record;
	frame_record_init(&record, FRAME_KIND_FRAME, FRAME_API_GL, FRAME_ORIGIN_OFF_SCREEN);
	stream_add(stream, 1, &record, stream->last_end_ns + interval_ns);
	return record.frame.thread_cpu_ns;
}

static void a_frame_has_the_cpu_time_of_its_thread(void **state)
{
	(void)state;
	struct app_stream stream = { 0 };
	int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	assert_int_equal(end_frame_after(&stream, 1), FRAME_UNKNOWN);
	int64_t until_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + NS_PER_MS;
	while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns)
		continue;
	int64_t ran_ns = end_frame_after(&stream, 3600 * NS_PER_S);
	assert_in_range(ran_ns, NS_PER_MS, clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
	assert_in_range(end_frame_after(&stream, 1), 0, 1);
}

static void takes_a_name_once_its_holder_has_gone(void **state)
{
	(void)state;
	char usual[64], own[80];
	format_into(usual, sizeof(usual), "@gputap-test-%d-%lld", getpid(),
		    (long long)clock_now_ns());
	format_into(own, sizeof(own), "%s-own", usual);
	struct loop *loop = loop_create();
	struct frame_server *holder = frame_server_create(loop, usual, &listener, NULL);
	struct frame_server *frames = frame_server_create(loop, own, &listener, NULL);
	frame_server_await_name(frames, usual);
	loop_dispatch(loop);
	assert_string_equal(frame_server_awaited_name(frames), usual);
	assert_int_equal(frame_server_client_count(holder), 0);

	frame_server_destroy(holder);
	while (frame_server_awaited_name(frames))
		loop_dispatch(loop);
	assert_null(frame_server_create(loop, usual, &listener, NULL));
	assert_int_equal(errno, EADDRINUSE);
	frame_server_destroy(frames);
	loop_destroy(loop);
}

static void a_batch_of_another_version_is_reported_and_hides_no_other(void **state)
{
	(void)state;
	struct {
		struct frame_batch old;
		char old_record[96];
		struct frame_batch ours;
		struct frame_record record;
	} content = {
		.old = { FRAME_BATCH_LETTERS | '1' << 24, .count = 1, .pid = 1,
			 .process_name = "old" },
		.ours = { FRAME_MAGIC(FRAME_BATCH_LETTERS), .count = 1, .pid = getpid() },
		.record = { .cpu_begin_ns = 1, .gpu_begin_ns = 1 },
	};
	FILE *file = fmemopen(&content, sizeof(content), "r");
	seen = (struct seen){ 0 };
	assert_int_equal(frames_file_read(file, &listener, NULL), 0);
	fclose(file);
	assert_int_equal(seen.refusals, 1);
	assert_int_equal(seen.frames, 1);
}

/* The layer's frame spans the library's. */
static void deliver(struct sender *sender, bool is_from_layer, int first, int last)
{
	for (int64_t i = first; i <= last; i++) {
		struct frame_record record = { .cpu_begin_ns = 100 * i + (is_from_layer ? 0 : 10),
					       .cpu_ns = is_from_layer ? 90 : 70,
					       .origin = is_from_layer ? FRAME_ORIGIN_LAYER
								       : FRAME_ORIGIN_LIBRARY };
		sender_deliver(sender, &record, &listener, NULL);
	}
}

static void a_frame_counts_once_whichever_timer_reports_first(void **state)
{
	(void)state;
	for (int head_start = 0; head_start <= 10; head_start++) {
		struct sender sender;
		sender_init(&sender, getpid(), "app", 3);
		seen = (struct seen){ 0 };
		deliver(&sender, false, 1, head_start);
		deliver(&sender, true, 1, 10);
		deliver(&sender, false, head_start + 1, 10);
		assert_int_equal(seen.frames, 10);
		assert_int_equal(seen.passes, 10 - head_start);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reports_frames_overflow_and_a_frame_that_hangs),
		cmocka_unit_test(a_frame_has_the_cpu_time_of_its_thread),
		cmocka_unit_test(takes_a_name_once_its_holder_has_gone),
		cmocka_unit_test(a_batch_of_another_version_is_reported_and_hides_no_other),
		cmocka_unit_test(a_frame_counts_once_whichever_timer_reports_first),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
