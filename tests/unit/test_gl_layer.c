/* Loads the Android layer as Android's loader does, over a fake driver, and reads its file. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <EGL/egl.h>
#include <GLES3/gl3.h>

#include <GLES2/gl2ext.h>
#include <cmocka.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "daemon/frames/file.h"
#include "tests/support/fake_gl.h"

#define DISPLAY ((void *)1)
#define CONTEXT ((void *)2)

static gputap_gl_function (*offer_to_layer)(const char *name, gputap_gl_function next);
#define APP(type, name) ((type)offer_to_layer(#name, fake_gl_load(#name)))

static char *path;

static struct seen {
	int frames, with_gpu_time, discarded;
	int64_t gpu_ns;
	const char *reason;
	uint64_t dropped;
	struct frame first[16];
} seen;

static void *look_up_below(void *layer_id, const char *name)
{
	assert_ptr_equal(layer_id, &fake_gl);
	return (void *)fake_gl_load(name);
}

static void load_layer(const char *test_program)
{
	char *name = xasprintf("%.*s/../../libgputap-layer-android.so",
			       (int)(strrchr(test_program, '/') - test_program), test_program);
	void *layer = dlopen(name, RTLD_NOW | RTLD_LOCAL);
	free(name);
	assert_non_null(layer);
	void (*initialize)(void *, void *) = dlsym(layer, "AndroidGLESLayer_Initialize");
	offer_to_layer = dlsym(layer, "AndroidGLESLayer_GetProcAddress");
	initialize(&fake_gl, (void *)look_up_below);
}

static void count_frame(void *data, const struct frame *frame)
{
	(void)data;
	assert_int_equal(frame->pid, getpid());
	assert_non_null(strstr(frame->process_name, "test_gl_layer"));
	assert_string_equal(frame->renderer, fake_gl.renderer);
	assert_string_equal(frame->driver, fake_gl.version);
	if (seen.frames < (int)ARRAY_LEN(seen.first))
		seen.first[seen.frames] = *frame;
	seen.frames++;
	seen.discarded += frame->discarded;
	if (frame->gpu_ns == FRAME_UNKNOWN) {
		seen.reason = seen.reason ? seen.reason : frame->no_gpu_reason;
	} else {
		seen.with_gpu_time++;
		seen.gpu_ns += frame->gpu_ns;
	}
}

static void count_dropped(void *data, uint64_t count)
{
	(void)data;
	seen.dropped += count;
}

static int read_file(void)
{
	seen = (struct seen){ 0 };
	FILE *file = fopen(path, "re");
	const struct frames_listener listener = { .frame = count_frame, .dropped = count_dropped };
	int result = frames_file_read(file, &listener, NULL);
	fclose(file);
	return result;
}

static int set_up(void **state)
{
	(void)state;
	fake_gl_reset();
	return fclose(fopen(path, "we"));
}

static void start_app(void)
{
	APP(PFNEGLMAKECURRENTPROC, eglMakeCurrent)(DISPLAY, NULL, NULL, CONTEXT);
}

static void draw(void)
{
	APP(PFNGLCLEARPROC, glClear)(0);
}

static void swap(void)
{
	APP(PFNEGLSWAPBUFFERSPROC, eglSwapBuffers)(DISPLAY, NULL);
}

static void run_frames(int count)
{
	for (int i = 0; i < count; i++) {
		draw();
		draw();
		swap();
	}
}

static void end_app(void)
{
	APP(PFNEGLMAKECURRENTPROC, eglMakeCurrent)(DISPLAY, NULL, NULL, NULL);
	APP(PFNEGLDESTROYCONTEXTPROC, eglDestroyContext)(DISPLAY, CONTEXT);
	assert_int_equal(fake_gl.error, fake_gl.is_lost ? GL_CONTEXT_LOST_KHR : GL_NO_ERROR);
	assert_int_equal(read_file(), 0);
}

static void expect_frames(int frames, int with_gpu_time, const char *part_of_first_reason)
{
	assert_int_equal(seen.frames, frames);
	assert_int_equal(seen.with_gpu_time, with_gpu_time);
	assert_int_equal(seen.gpu_ns, with_gpu_time * 1000);
	assert_int_equal(seen.dropped, 0);
	if (part_of_first_reason)
		assert_non_null(strstr(seen.reason, part_of_first_reason));
}

static void passes_on_what_it_does_not_hook(void **state)
{
	(void)state;
	assert_ptr_equal(offer_to_layer("glGetError", fake_gl_draw), fake_gl_draw);
	assert_null(offer_to_layer("glDispatchCompute", NULL));
}

static void gpu_time_runs_from_first_work_to_swap(void **state)
{
	(void)state;
	fake_gl.latency_frames = 3;
	start_app();
	for (int i = 0; i < 1000; i++) {
		fake_gl.clock += 30 * NS_PER_MS;
		run_frames(1);
	}
	end_app();
	expect_frames(1000, 998, "ended");
}

static void flush(void)
{
	APP(PFNGLFLUSHPROC, glFlush)();
}

static void fence(void)
{
	APP(PFNGLFENCESYNCPROC, glFenceSync)(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
}

static void let_gpu_idle(void)
{
	fake_gl.clock += 20 * NS_PER_US;
}

static void the_wait_after_a_flush_is_not_gpu_time(void **state)
{
	(void)state;
	for (int bits = 0; bits <= 64; bits += 64) {
		set_up(NULL);
		fake_gl.timestamp_bits = bits;
		fake_gl.latency_frames = 1;
		start_app();
		for (int i = 0; i < 2 * 20; i++) {
			draw();
			flush();
			let_gpu_idle();
			flush();
			if (i % 2)
				swap();
		}
		end_app();
		expect_frames(20, 20, NULL);
	}
}

static void a_frame_of_many_flushes_loses_none_of_its_work(void **state)
{
	(void)state;
	fake_gl.draw_ns = 10;
	start_app();
	for (int i = 0; i < 100; i++) {
		draw();
		flush();
	}
	swap();
	end_app();
	expect_frames(1, 1, NULL);
}

static void only_a_fence_after_all_the_work_ends_a_span(void **state)
{
	(void)state;
	start_app();
	for (int i = 0; i < 10; i++) {
		draw();
		fence();
		draw();
		fence();
		if (i > 0)
			let_gpu_idle();
		swap();
	}
	end_app();
	expect_frames(10, 10, NULL);
	assert_int_equal(fake_gl.stamps, 2 * 10);
}

static void each_surface_has_a_stream_and_a_new_one_follows_on(void **state)
{
	(void)state;
	static char surfaces[3];
	start_app();
	for (int i = 0; i < 6; i++) {
		if (i == 4)
			APP(PFNEGLDESTROYSURFACEPROC, eglDestroySurface)(DISPLAY, &surfaces[0]);
		APP(PFNEGLSWAPBUFFERSPROC, eglSwapBuffers)(DISPLAY, &surfaces[i == 4 ? 2 : i % 2]);
	}
	end_app();
	const struct frame *frames = seen.first;
	assert_int_not_equal(frames[0].stream, frames[1].stream);
	for (int i = 0; i < 6; i++) {
		assert_int_equal(frames[i].stream, frames[i % 2].stream);
		assert_int_equal(frames[i].number, i / 2 + 1);
		assert_int_equal(frames[i].interval_ns == FRAME_UNKNOWN, i < 2 || i == 4);
	}
	assert_int_equal(frames[3].interval_ns, frames[3].cpu_begin_ns + frames[3].cpu_ns -
							frames[1].cpu_begin_ns - frames[1].cpu_ns);
}

static void a_frame_tells_its_threads_work_from_its_wait_for_shaders(void **state)
{
	(void)state;
	start_app();
	run_frames(1);
	fake_gl.wait_us = 20000;
	APP(PFNGLLINKPROGRAMPROC, glLinkProgram)(1);
	fake_gl.wait_us = 0;
	run_frames(1);
	int64_t until_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + 10 * NS_PER_MS;
	while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns)
		continue;
	run_frames(1);
	end_app();

	const struct frame *loading = &seen.first[0], *linking = loading + 1, *busy = loading + 2;
	assert_int_equal(loading->cpu_ns, FRAME_UNKNOWN);
	assert_int_equal(loading->thread_cpu_ns, FRAME_UNKNOWN);
	assert_in_range(linking->compile_ns, 20 * NS_PER_MS, linking->cpu_ns);
	assert_in_range(linking->thread_cpu_ns, 0, 5 * NS_PER_MS);
	assert_int_equal(busy->compile_ns, 0);
	assert_in_range(busy->thread_cpu_ns, 9 * NS_PER_MS, 15 * NS_PER_MS);
	assert_int_equal(busy->tid, gettid());
}

static void angle_is_never_asked_for_the_time(void **state)
{
	(void)state;
	fake_gl.renderer = "ANGLE (ARM, Vulkan 1.3 (Mali-G710))";
	start_app();
	run_frames(5);
	end_app();
	expect_frames(5, 5, NULL);
	assert_int_equal(fake_gl.clock_readings, 0);
}

static void a_clock_that_is_slow_to_read_is_given_up(void **state)
{
	(void)state;
	fake_gl.wait_us = 3000;
	start_app();
	for (int i = 0; i < 3; i++) {
		usleep(i ? 1010000 : 0);
		run_frames(1);
	}
	end_app();
	expect_frames(3, 3, NULL);
	assert_int_equal(fake_gl.clock_readings, 2);
}

static void a_frame_that_draws_nothing_still_counts(void **state)
{
	(void)state;
	start_app();
	run_frames(1);
	swap();
	end_app();
	expect_frames(2, 1, "drew nothing");
}

static void records_cpu_time_without_the_extension(void **state)
{
	(void)state;
	fake_gl.extension = "";
	start_app();
	run_frames(5);
	end_app();
	expect_frames(5, 0, "no timer queries");
	assert_int_equal(fake_gl.calls, 0);
}

static void hold_own_elapsed_query_across_swaps(void)
{
	start_app();
	run_frames(2);
	draw();
	GLuint query = 1000;
	APP(PFNGLBEGINQUERYEXTPROC, glBeginQueryEXT)(GL_TIME_ELAPSED_EXT, query);
	draw();
	swap();
	run_frames(2);
	APP(PFNGLENDQUERYEXTPROC, glEndQueryEXT)(GL_TIME_ELAPSED_EXT);
	GLuint64 elapsed_ns = 0;
	APP(PFNGLGETQUERYOBJECTUI64VEXTPROC, glGetQueryObjectui64vEXT)
	(query, GL_QUERY_RESULT_EXT, &elapsed_ns);
	assert_int_equal(elapsed_ns, 2500);
	end_app();
}

static void timestamps_leave_the_apps_elapsed_query_alone(void **state)
{
	(void)state;
	hold_own_elapsed_query_across_swaps();
	expect_frames(5, 5, NULL);
}

static void yields_to_the_app_where_timestamps_have_no_bits(void **state)
{
	(void)state;
	fake_gl.timestamp_bits = 0;
	hold_own_elapsed_query_across_swaps();
	expect_frames(5, 2, "the app needs");
}

static void the_app_never_sees_an_active_query_of_the_layer(void **state)
{
	(void)state;
	fake_gl.timestamp_bits = 0;
	start_app();
	draw();
	GLint active = -1;
	APP(PFNGLGETQUERYIVEXTPROC, glGetQueryivEXT)
	(GL_TIME_ELAPSED_EXT, GL_CURRENT_QUERY_EXT, &active);
	assert_int_equal(active, 0);
	end_app();
}

static void gives_up_a_query_name_that_the_app_uses(void **state)
{
	(void)state;
	start_app();
	run_frames(1);
	assert_false(APP(PFNGLISQUERYEXTPROC, glIsQueryEXT)(1));
	run_frames(1);
	APP(PFNGLBEGINQUERYEXTPROC, glBeginQueryEXT)(GL_TIME_ELAPSED_EXT, 1);
	APP(PFNGLENDQUERYEXTPROC, glEndQueryEXT)(GL_TIME_ELAPSED_EXT);
	draw();
	APP(PFNGLDELETEQUERIESEXTPROC, glDeleteQueriesEXT)(2, (GLuint[]){ 2, 3 });
	swap();
	run_frames(20);
	assert_true(APP(PFNGLISQUERYEXTPROC, glIsQueryEXT)(1));
	end_app();
	expect_frames(23, 22, "name");
}

static bool app_reads_disjoint_flag(void)
{
	GLint is_set = 0;
	APP(PFNGLGETINTEGERVPROC, glGetIntegerv)(GL_GPU_DISJOINT_EXT, &is_set);
	return is_set;
}

static void app_and_layer_both_see_the_disjoint_flag(void **state)
{
	(void)state;
	start_app();
	draw();
	fake_gl.is_disjoint = true;
	swap();
	run_frames(1);
	assert_true(app_reads_disjoint_flag());
	assert_false(app_reads_disjoint_flag());

	draw();
	fake_gl.is_disjoint = true;
	assert_true(app_reads_disjoint_flag());
	swap();
	assert_false(app_reads_disjoint_flag());
	end_app();
	expect_frames(3, 1, "disturbed");
	assert_int_equal(seen.discarded, 2);
}

static void polls_one_query_a_frame_where_more_would_crash(void **state)
{
	(void)state;
	fake_gl.renderer = "Mali-G78";
	fake_gl.latency_frames = 3;
	start_app();
	run_frames(20);
	fake_gl.latency_frames = 1;
	run_frames(20);
	end_app();
	assert_int_equal(fake_gl.most_queries_polled_in_a_frame, 1);
	expect_frames(40, 38, "ended");
}

static void results_that_never_come_cost_few_queries_and_no_frames(void **state)
{
	(void)state;
	fake_gl.latency_frames = UINT32_MAX;
	start_app();
	run_frames(1000);
	assert_in_range(fake_gl.live_queries, 1, 16);
	end_app();
	expect_frames(1000, 0, "still in flight");
}

static void survives_the_loss_of_the_context(void **state)
{
	(void)state;
	start_app();
	run_frames(3);
	fake_gl.is_lost = true;
	run_frames(20);
	end_app();
	expect_frames(23, 3, "lost");
}

static void a_child_does_not_repeat_its_parents_frames(void **state)
{
	(void)state;
	fake_gl.latency_frames = 3;
	start_app();
	run_frames(10);
	fflush(NULL);
	pid_t child = fork();
	if (child == 0)
		exit(0);
	waitpid(child, NULL, 0);
	end_app();
	expect_frames(10, 8, "ended");
}

static bool skips_destructors;

/* Registered before the layer is loaded, so it runs after the layer's exit handlers. */
static void end_as_bionic_does(void)
{
	if (skips_destructors)
		_exit(0);
}

static void count_any_frame(void *data, const struct frame *frame)
{
	(void)frame;
	++*(int *)data;
}

static void the_last_frames_survive_an_exit_that_runs_no_destructors(void **state)
{
	(void)state;
	fflush(NULL);
	pid_t child = fork();
	if (child == 0) {
		fake_gl.latency_frames = 3;
		start_app();
		run_frames(100);
		skips_destructors = true;
		exit(0);
	}
	waitpid(child, NULL, 0);
	int count = 0;
	FILE *file = fopen(path, "re");
	frames_file_read(file, &(struct frames_listener){ .frame = count_any_frame }, &count);
	fclose(file);
	assert_int_equal(count, 100);
}

static bool frame_makes_query_calls(void)
{
	unsigned before = fake_gl.calls;
	run_frames(1);
	return fake_gl.calls > before;
}

static void measures_only_while_the_file_exists(void **state)
{
	(void)state;
	start_app();
	unlink(path);
	while (frame_makes_query_calls())
		usleep(10000);
	assert_int_equal(access(path, F_OK), -1);

	fclose(fopen(path, "we"));
	while (!frame_makes_query_calls())
		usleep(10000);
	run_frames(4);
	end_app();
	expect_frames(5, 5, NULL);
}

static void a_damaged_file_gives_what_came_before_the_damage(void **state)
{
	(void)state;
	start_app();
	run_frames(3);
	end_app();

	FILE *file = fopen(path, "ae");
	long size = ftell(file);
	fprintf(file, "%200s", "no batch");
	fclose(file);
	assert_int_equal(read_file(), -EBADMSG);
	expect_frames(3, 3, NULL);

	assert_int_equal(truncate(path, size - 1), 0);
	assert_int_equal(read_file(), 0);
	expect_frames(2, 2, NULL);
}

#define TEST(name) cmocka_unit_test_setup(name, set_up)

int main(int argc, char **argv)
{
	(void)argc;
	path = xasprintf("%s/gputap-%d.frames", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp",
			 getpid());
	setenv("GPUTAP_FRAMES_FILE", path, 1);
	atexit(end_as_bionic_does);
	load_layer(argv[0]);

	const struct CMUnitTest tests[] = {
		TEST(passes_on_what_it_does_not_hook),
		TEST(gpu_time_runs_from_first_work_to_swap),
		TEST(the_wait_after_a_flush_is_not_gpu_time),
		TEST(a_frame_of_many_flushes_loses_none_of_its_work),
		TEST(only_a_fence_after_all_the_work_ends_a_span),
		TEST(each_surface_has_a_stream_and_a_new_one_follows_on),
		TEST(a_frame_tells_its_threads_work_from_its_wait_for_shaders),
		TEST(angle_is_never_asked_for_the_time),
		TEST(the_last_frames_survive_an_exit_that_runs_no_destructors),
		TEST(a_clock_that_is_slow_to_read_is_given_up),
		TEST(a_frame_that_draws_nothing_still_counts),
		TEST(records_cpu_time_without_the_extension),
		TEST(timestamps_leave_the_apps_elapsed_query_alone),
		TEST(yields_to_the_app_where_timestamps_have_no_bits),
		TEST(the_app_never_sees_an_active_query_of_the_layer),
		TEST(gives_up_a_query_name_that_the_app_uses),
		TEST(app_and_layer_both_see_the_disjoint_flag),
		TEST(polls_one_query_a_frame_where_more_would_crash),
		TEST(results_that_never_come_cost_few_queries_and_no_frames),
		TEST(survives_the_loss_of_the_context),
		TEST(a_child_does_not_repeat_its_parents_frames),
		TEST(measures_only_while_the_file_exists),
		TEST(a_damaged_file_gives_what_came_before_the_damage),
	};
	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	unlink(path);
	return failures;
}
