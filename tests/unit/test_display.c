/* The frames of Android's display, from a SurfaceFlinger that runs on a made-up clock. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/util.h"
#include "probes/system/android/display.h"
#include "probes/system/android/dumps.h"
#include "tests/support/unit.h"

#define GAME "SurfaceView[com.a.game/com.a.Main](BLAST)"
#define SENSELESS INT64_C(-2) /* is printed as words */
#define HZ_60 INT64_C(16666667)
#define HZ_120 INT64_C(8333333)

struct fake_layer {
	const char *name; /* NULL if it does not exist */
	int64_t interval_ns;
	int64_t next_ns;
	struct array presents_ns;
};

/* What the events said of one stream. */
struct seen {
	size_t frames, breaks, secondaries, gaps, overdue;
	int64_t longest_ns;
};

static struct fake_phone {
	int64_t now_ns, refresh_ns;
	bool shares_history;
	size_t calls;
	struct fake_layer layers[3];
	struct display display;
	struct seen streams[5];
} phone;

static void pass_time(int64_t ns)
{
	phone.now_ns += ns;
	for (size_t i = 0; i < ARRAY_LEN(phone.layers); i++) {
		struct fake_layer *layer = &phone.layers[i];
		for (; layer->interval_ns && layer->next_ns <= phone.now_ns;
		     layer->next_ns += layer->interval_ns)
			array_append(&layer->presents_ns, &layer->next_ns, sizeof(int64_t));
	}
}

static void draw(size_t index, int64_t interval_ns)
{
	phone.layers[index].interval_ns = interval_ns;
	phone.layers[index].next_ns = phone.now_ns + interval_ns;
}

static void create(size_t index, const char *name, int64_t interval_ns)
{
	phone.layers[index].name = name;
	phone.layers[index].presents_ns.size = 0;
	draw(index, interval_ns);
}

static size_t drawn(size_t index)
{
	return array_count(&phone.layers[index].presents_ns, int64_t);
}

static void add_row(struct array *text, int64_t present_ns)
{
	char row[64];
	format_into(row, sizeof(row), "1\t%" PRId64 "\t%s\n", present_ns,
		    present_ns == SENSELESS ? "n/a" : "1");
	array_append(text, row, strlen(row));
}

/* The last row of a layer that draws is pending. */
static void add_history(struct array *text, const struct fake_layer *layer)
{
	const int64_t *presents_ns = layer->presents_ns.data;
	size_t count = array_count(&layer->presents_ns, int64_t);
	for (size_t back = 127 - (layer->interval_ns != 0); back > 0; back--) {
		int64_t present_ns = back <= count ? presents_ns[count - back] : 0;
		if (!phone.shares_history || present_ns > phone.now_ns - 64 * phone.refresh_ns)
			add_row(text, present_ns);
	}
	if (layer->interval_ns)
		add_row(text, INT64_MAX);
}

static int answer(struct array *text, const char *service, const char *option, const char *name)
{
	assert_string_equal(service, "SurfaceFlinger");
	assert_string_equal(option, name ? "--latency" : "--list");
	phone.calls++;
	char line[128];
	format_into(line, sizeof(line), "%" PRId64 "\n", phone.refresh_ns);
	text->size = 0;
	array_append(text, line, name ? strlen(line) : 0);
	for (size_t i = 0; i < ARRAY_LEN(phone.layers); i++) {
		const struct fake_layer *layer = &phone.layers[i];
		if (layer->name && !name) {
			array_append(text, layer->name, strlen(layer->name));
			array_append(text, "\n", 1);
		} else if (layer->name && strcmp(layer->name, name) == 0) {
			add_history(text, layer);
		}
	}
	array_add(text, 1);
	return 0;
}

static int64_t now_ns(void)
{
	return phone.now_ns;
}

static void poll_once(void)
{
	assert_int_equal(display_poll(&phone.display), 0);
	array_for_each(const struct display_event, event, &phone.display.events) {
		assert_in_range(event->stream, 0, ARRAY_LEN(phone.streams) - 1);
		struct seen *seen = &phone.streams[event->stream];
		seen->gaps += event->kind == DISPLAY_GAP;
		seen->overdue += event->kind == DISPLAY_OVERDUE;
		if (event->kind != DISPLAY_FRAME)
			continue;
		seen->frames++;
		seen->breaks += event->interval_ns == FRAME_UNKNOWN;
		seen->secondaries += event->is_secondary;
		seen->longest_ns = MAX(seen->longest_ns, event->interval_ns);
	}
}

static void run_for(int64_t seconds)
{
	for (int64_t end_ns = phone.now_ns + seconds * NS_PER_S; phone.now_ns < end_ns;) {
		pass_time(phone.display.period_ns);
		poll_once();
	}
}

static void begin(bool shares_history, const char *package)
{
	static const struct display_platform platform = { answer, now_ns };
	phone.now_ns = NS_PER_S;
	phone.refresh_ns = HZ_60;
	phone.shares_history = shares_history;
	display_init(&phone.display, &platform, package);
}

static int end(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(phone.layers); i++)
		array_finish(&phone.layers[i].presents_ns);
	display_finish(&phone.display);
	phone = (struct fake_phone){ 0 };
	return 0;
}

static void every_frame_comes_once_though_the_display_speeds_up(void **state)
{
	for (int shares = 0; shares < 2; shares++, end(state)) {
		begin(shares, "");
		create(0, GAME "#7", HZ_60);
		run_for(60);
		phone.refresh_ns = HZ_120;
		draw(0, HZ_120);
		run_for(60);
		assert_int_equal(phone.streams[1].frames, drawn(0));
		assert_int_equal(phone.streams[1].breaks, 1);
		assert_in_range(phone.streams[1].longest_ns, HZ_60, HZ_60 + HZ_120);
		assert_in_range(phone.calls, 120, 120 * (shares ? 4 : 2) + 12);
	}
}

static void late_poll_is_a_gap_and_no_stall(void **state)
{
	for (int shares = 0; shares < 2; shares++, end(state)) {
		begin(shares, "");
		create(0, GAME "#7", HZ_60);
		run_for(5);
		pass_time(3 * NS_PER_S);
		run_for(5);
		assert_int_equal(phone.streams[1].gaps, 1);
		assert_int_equal(phone.streams[1].overdue, 0);
		assert_int_equal(phone.streams[1].longest_ns, HZ_60);
	}
}

static void game_that_stops_is_overdue_and_then_has_a_long_frame(void **state)
{
	for (int shares = 0; shares < 2; shares++, end(state)) {
		begin(shares, "");
		create(0, GAME "#7", HZ_60);
		run_for(5);
		draw(0, 0);
		int64_t stopped_ns = phone.now_ns;
		run_for(4);
		assert_true(phone.streams[1].overdue > 0);
		int64_t stalled_ns = phone.now_ns - stopped_ns;
		draw(0, HZ_60);
		run_for(1);
		assert_in_range(phone.streams[1].longest_ns, stalled_ns, stalled_ns + 2 * HZ_60);
		assert_int_equal(phone.streams[1].frames, drawn(0));
	}
}

/* Up to Android 11 the new surface has the same name. */
static void new_surface_continues_the_stream(void **state)
{
	const char *names[] = { GAME "#9", GAME "#7" };
	for (int i = 0; i < 8; i++, end(state)) {
		begin(i & 1, "");
		create(0, GAME "#7", HZ_60);
		run_for(5);
		size_t before = drawn(0);
		create(0, NULL, 0);
		if (i & 2)
			run_for(3);
		create(0, names[i / 4], HZ_60);
		run_for(5);
		assert_in_range(phone.streams[1].frames, before + drawn(0) - 2, before + drawn(0));
		assert_in_range(phone.streams[1].longest_ns, HZ_60, 2 * HZ_60);
		assert_int_equal(phone.streams[1].overdue + phone.streams[2].frames, 0);
	}
}

static void layers_are_never_pooled_and_the_one_that_draws_most_is_main(void **state)
{
	(void)state;
	begin(false, "");
	create(0, GAME "#5", 6 * HZ_60);
	create(1, GAME "#7", HZ_60);
	run_for(20);
	assert_int_equal(phone.streams[1].frames, drawn(0));
	assert_int_equal(phone.streams[2].frames, drawn(1));
	assert_in_range(phone.streams[1].secondaries, drawn(0) - 10, drawn(0));
	assert_int_equal(phone.streams[2].secondaries, 0);
	draw(0, 0);
	run_for(5);
	assert_int_equal(phone.streams[1].overdue, 0);
}

static void launcher_pauses_without_stalling_and_a_game_is_soon_found(void **state)
{
	(void)state;
	begin(false, "");
	create(0, "com.a.home/com.a.Home#3", 0);
	for (int i = 0; i < 4; i++) {
		draw(0, i % 2 ? 0 : HZ_60);
		run_for(3);
	}
	assert_int_equal(phone.streams[1].frames, drawn(0));
	assert_int_equal(phone.streams[1].longest_ns, HZ_60);
	assert_int_equal(phone.streams[1].overdue, 0);

	create(1, "com.a.game/android.app.NativeActivity#9", HZ_60);
	run_for(15);
	draw(1, 0);
	run_for(2);
	assert_int_equal(phone.streams[2].frames, drawn(1));
	assert_true(phone.streams[2].overdue > 0);
}

static void game_is_found_while_another_surface_draws(void **state)
{
	(void)state;
	begin(false, "");
	create(0, "SurfaceView[com.a.video/com.a.Pip](BLAST)#3", 3 * HZ_60);
	run_for(3);
	create(1, GAME "#7", HZ_60);
	run_for(20);
	assert_in_range(phone.streams[2].frames, 9 * 60, drawn(1));
	assert_in_range(phone.streams[2].secondaries, 0, 2 * 127);
}

static void still_layers_are_seldom_asked(void **state)
{
	(void)state;
	begin(false, "");
	create(0, "com.a.home/com.a.Home#3", 0);
	create(1, "com.a.mail/com.a.Inbox#4", 0);
	create(2, "com.a.maps/com.a.Map#5", 0);
	run_for(10);
	phone.calls = 0;
	run_for(90);
	assert_in_range(phone.calls, 90, 90 + 3 * 10);
}

static void layer_with_a_senseless_history_loses_only_itself(void **state)
{
	(void)state;
	begin(false, "");
	create(0, "com.a.odd/com.a.Odd#3", 0);
	array_append(&phone.layers[0].presents_ns, &(int64_t){ SENSELESS }, sizeof(int64_t));
	create(1, GAME "#7", HZ_60);
	pass_time(NS_PER_S);
	assert_int_equal(display_poll(&phone.display), -EBADMSG);
	assert_int_equal(array_count(&phone.display.events, struct display_event), drawn(1));
}

static void named_package_is_the_only_one_asked_about(void **state)
{
	(void)state;
	begin(false, "com.a.game");
	create(0, "SurfaceView[com.a.game2/com.a.Main](BLAST)#3", HZ_120);
	create(1, GAME "#7", HZ_60);
	run_for(5);
	assert_int_equal(phone.streams[1].frames, drawn(1));
	assert_int_equal(phone.streams[2].frames, 0);
}

static void layers_are_known_in_the_list_of_every_version(void **state)
{
	(void)state;
	static const struct {
		const char *line, *name; /* NULL if it is the whole line */
		bool is_surface_view;
	} known[] = {
		{ "SurfaceView - a.b/a.b.C#0", NULL, true },
		{ "SurfaceView[a.b/a.b.C](BLAST)#12", NULL, true },
		{ "5e1f0a2 SurfaceView[a.b/a.b.C]@0(BLAST)#12", NULL, true },
		{ "RequestedLayerState{SurfaceView[a.b/C](BLAST)#12 parentId=11 z=-2}",
		  "SurfaceView[a.b/C](BLAST)#12", true },
		{ "RequestedLayerState{VRI-a.b/a.b.C#8}", "VRI-a.b/a.b.C#8", false },
		{ "a.b/a.b.C#0", NULL, false },
	};
	struct layer_line layer;
	for (size_t i = 0; i < ARRAY_LEN(known); i++) {
		assert_true(dump_parse_layer(known[i].line, &layer));
		assert_string_equal(layer.name, known[i].name ? known[i].name : known[i].line);
		assert_string_equal(layer.package, "a.b");
		assert_int_equal(layer.is_surface_view, known[i].is_surface_view);
	}
	const char *others[] = { "", "StatusBar#4", "Background for SurfaceView[a.b/C]#9",
				 "ActivityRecord{1f u0 a.b/.C t9}#5", "--latency-clear a.b/C" };
	for (size_t i = 0; i < ARRAY_LEN(others); i++)
		assert_false(dump_parse_layer(others[i], &layer));
}

static void fence_that_never_signals_breaks_the_history(void **state)
{
	(void)state;
	struct layer_history history;
	assert_true(dump_parse_history("16\n0\t0\t0\n1\t10\t1\n1\t-1\t1\n1\t30\t1\n"
				       "1\t9223372036854775807\t1\n\n",
				       &history));
	const int64_t expected[] = { 10, PRESENT_UNKNOWN, 30 };
	assert_int_equal(history.count, 3);
	assert_memory_equal(history.presents_ns, expected, sizeof(expected));
	assert_true(history.has_pending);
	assert_false(dump_parse_history("Permission Denial: can't dump SurfaceFlinger", &history));
}

static void only_current_sensors_of_a_ready_hal_count(void **state)
{
	(void)state;
	struct thermal_dump dump = dump_parse_thermal(
		"Thermal Status: 3\nCached temperatures:\n"
		"\tTemperature{mValue=99.0, mType=1, mName=GPU, mStatus=0}\nHAL Ready: true\n"
		"Current temperatures from HAL:\n"
		"\tTemperature{mValue=NaN, mType=1, mName=GPU1, mStatus=0}\n"
		"\tTemperature{mValue=61.5, mType=-1, mName=gpu-top-thermal, mStatus=0}\n"
		"\tTemperature{mValue=55.0, mType=1, mName=GPU0, mStatus=0}\n"
		"\tTemperature{mValue=4200.0, mType=6, mName=vbat, mStatus=0}\n"
		"\tTemperature{mValue=-273.0, mType=3, mName=skin, mStatus=0}\n");
	assert_true(dump.status == 3 && dump.gpu_celsius == 61.5 && isnan(dump.skin_celsius));
	assert_true(isnan(dump_parse_thermal("Thermal Status: 0\nHAL Ready: false\n").status));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(every_frame_comes_once_though_the_display_speeds_up, end),
		cmocka_unit_test_teardown(late_poll_is_a_gap_and_no_stall, end),
		cmocka_unit_test_teardown(game_that_stops_is_overdue_and_then_has_a_long_frame,
					  end),
		cmocka_unit_test_teardown(new_surface_continues_the_stream, end),
		cmocka_unit_test_teardown(
			layers_are_never_pooled_and_the_one_that_draws_most_is_main, end),
		cmocka_unit_test_teardown(launcher_pauses_without_stalling_and_a_game_is_soon_found,
					  end),
		cmocka_unit_test_teardown(game_is_found_while_another_surface_draws, end),
		cmocka_unit_test_teardown(still_layers_are_seldom_asked, end),
		cmocka_unit_test_teardown(layer_with_a_senseless_history_loses_only_itself, end),
		cmocka_unit_test_teardown(named_package_is_the_only_one_asked_about, end),
		cmocka_unit_test(layers_are_known_in_the_list_of_every_version),
		cmocka_unit_test(fence_that_never_signals_breaks_the_history),
		cmocka_unit_test(only_current_sensors_of_a_ready_hal_count),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
