/* The recorder's end of the frames socket, fed by the real library in the same process. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "daemon/frames/frame_server.h"
#include "daemon/frames/sender.h"
#include "tests/support/fake_gl.h"

static struct seen {
	int frames, passes;
	uint64_t dropped;
	int64_t unfinished_since_ns;
} seen;

static void count_frame(void *data, const struct frame *frame)
{
	(void)data;
	assert_int_equal(frame->pid, getpid());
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

static const struct frames_listener listener = {
	.frame = count_frame,
	.dropped = count_dropped,
	.unfinished = note_unfinished,
};

static void time_and_drain(struct frame_server *frames, struct gputap_gl_timer *timer, int count)
{
	for (int i = 0; i < count; i++) {
		gputap_gl_timer_start(timer);
		gputap_gl_timer_stop(timer);
	}
	gputap_gl_timer_count(timer);
	seen = (struct seen){ 0 };
	frame_server_drain(frames);
}

static void reports_frames_overflow_and_a_frame_that_hangs(void **state)
{
	(void)state;
	char name[64];
	format_into(name, sizeof(name), "@gputap-test-%d-%lld", getpid(),
		    (long long)clock_now_ns());
	setenv(FRAMES_SOCKET_VARIABLE, name, 1);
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
	gputap_gl_timer_destroy(timer);
	time_and_drain(frames, NULL, 0);
	assert_int_equal(seen.unfinished_since_ns, 0);

	frame_server_destroy(frames);
	loop_destroy(loop);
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
		cmocka_unit_test(a_frame_counts_once_whichever_timer_reports_first),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
