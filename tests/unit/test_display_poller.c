/* The poller's hand-overs between the loop and its thread, with a dumpsys that is always slow. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "daemon/frames/display_poller.h"
#include "probes/system/android/dumpsys.h"
#include "tests/support/unit.h"

#define INTERVAL_NS (16 * NS_PER_MS)
#define HISTORY_ROWS 127
#define LAYERS \
	"SurfaceView[com.a.game/com.a.Main](BLAST)#7\nSurfaceView[com.b.game/" \
	"com.b.Main](BLAST)#9\n"

static struct fixture {
	struct loop *loop;
	struct display_poller *poller;
	size_t frames;
	int64_t last_ns;
	char last_package[32];
} fixture;

bool dumpsys_is_open(void)
{
	return true;
}

/* Both games have always drawn, at each multiple of the interval. */
int dumpsys_run(struct array *text, const char *service, const char *option, const char *operand)
{
	(void)service, (void)option;
	usleep(2000);
	char line[128];
	format_into(line, sizeof(line), "%" PRId64 "\n", INTERVAL_NS);
	const char *head = operand ? line : LAYERS;
	text->size = 0;
	array_append(text, head, strlen(head));
	int64_t last = clock_read_ns(CLOCK_MONOTONIC) / INTERVAL_NS;
	for (int64_t frame = last - HISTORY_ROWS + 1; operand && frame <= last; frame++) {
		format_into(line, sizeof(line), "1\t%" PRId64 "\t1\n", frame * INTERVAL_NS);
		array_append(text, line, strlen(line));
	}
	array_add(text, 1);
	return 0;
}

static void take_frame(void *data, const struct frame *frame)
{
	(void)data;
	fixture.frames++;
	fixture.last_ns = frame->cpu_begin_ns;
	format_into(fixture.last_package, sizeof(fixture.last_package), "%s", frame->process_name);
}

static void ignore_dropped(void *data, uint64_t count)
{
	(void)data, (void)count;
}

static void ignore_unfinished(void *data, int32_t pid, uint32_t uid, int64_t since_ns)
{
	(void)data, (void)pid, (void)uid, (void)since_ns;
}

static void ignore_exit(void *data, int32_t pid)
{
	(void)data, (void)pid;
}

static void fail_if_refused(void *data, int32_t pid, const char *name, const char *reason)
{
	(void)data, (void)pid, (void)name;
	fail_msg("%s", reason);
}

static void follow_until_a_frame(const char *package)
{
	display_poller_follow(fixture.poller, package);
	while (strcmp(fixture.last_package, package) != 0)
		loop_dispatch(fixture.loop);
}

/* With no poll under way, the loop's only event is the timer that begins one. */
static void begin_a_poll(void)
{
	display_poller_catch_up(fixture.poller);
	loop_dispatch(fixture.loop);
	assert_false(display_poller_is_settled(fixture.poller));
}

static int set_up(void **state)
{
	(void)state;
	static const struct frames_listener listener = { take_frame, ignore_dropped,
							 ignore_unfinished, fail_if_refused,
							 ignore_exit };
	fixture = (struct fixture){ .loop = loop_create() };
	fixture.poller = display_poller_create(fixture.loop, &listener, NULL);
	follow_until_a_frame("com.a.game");
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	display_poller_destroy(fixture.poller);
	loop_destroy(fixture.loop);
	return 0;
}

static void catching_up_does_not_trust_a_poll_that_has_begun(void **state)
{
	(void)state;
	begin_a_poll();
	usleep(10 * INTERVAL_NS / NS_PER_US);
	int64_t asked_ns = clock_now_ns();
	display_poller_catch_up(fixture.poller);
	while (!display_poller_is_settled(fixture.poller))
		loop_dispatch(fixture.loop);
	assert_true(fixture.last_ns > asked_ns - 3 * INTERVAL_NS);
}

static void another_package_can_be_followed_during_a_poll(void **state)
{
	(void)state;
	begin_a_poll();
	display_poller_follow(fixture.poller, NULL);
	follow_until_a_frame("com.b.game");
	assert_true(display_poller_is_settled(fixture.poller));
}

static void nothing_is_delivered_by_a_poller_destroyed_during_a_poll(void **state)
{
	(void)state;
	usleep(3 * INTERVAL_NS / NS_PER_US);
	begin_a_poll();
	size_t frames = fixture.frames;
	display_poller_destroy(fixture.poller);
	fixture.poller = NULL;
	assert_int_equal(fixture.frames, frames);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(catching_up_does_not_trust_a_poll_that_has_begun,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(another_package_can_be_followed_during_a_poll,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(
			nothing_is_delivered_by_a_poller_destroyed_during_a_poll, set_up,
			tear_down),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
