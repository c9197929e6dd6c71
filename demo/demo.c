/*
 * A GLES program that times its frames and two passes with libgputap-gl. It has one hitch, and
 * from half way a heavier scene.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/util.h"
#include "demo/headless.h"
#include "probes/app/gl/gputap-gl.h"

#define FRAME_COUNT 240
#define FRAME_PERIOD_NS (NS_PER_S / 60)
#define HITCH_FRAME 60
#define HITCH_NS (150 * NS_PER_MS)
#define HEAVY_PASS_NS (7 * NS_PER_MS)
#define MAX_STEPS (1 << 22)

static void draw_pass(const struct headless *headless, struct gputap_gl_timer *timer, int steps)
{
	gputap_gl_timer_start(timer);
	headless_draw(headless, steps);
	gputap_gl_timer_stop(timer);
}

/* Before the first frame, gputap's layer would take each glFinish for the end of one. */
static void wait_for_gpu(EGLDisplay display)
{
	EGLSync fence = eglCreateSync(display, EGL_SYNC_FENCE, NULL);
	eglClientWaitSync(display, fence, EGL_SYNC_FLUSH_COMMANDS_BIT, EGL_FOREVER);
	eglDestroySync(display, fence);
}

static int64_t time_drawing_ns(const struct headless *headless, int steps)
{
	int64_t least_ns = INT64_MAX;
	for (int i = 0; i < 3; i++) {
		int64_t begin_ns = clock_now_ns();
		headless_draw(headless, steps);
		wait_for_gpu(headless->display);
		int64_t took_ns = clock_now_ns() - begin_ns;
		least_ns = MIN(least_ns, took_ns);
	}
	return least_ns;
}

/* GPUs differ in speed by thousands of times, so the heavier scene is measured out. */
static int count_heavy_steps(const struct headless *headless)
{
	int steps = 4;
	while (steps < MAX_STEPS && time_drawing_ns(headless, steps) < HEAVY_PASS_NS)
		steps += steps / 4;
	return steps;
}

/* This stands for a level that is unpacked on the thread that draws. */
static void work_for(int64_t cpu_ns)
{
	int64_t end_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + cpu_ns;
	while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		continue;
}

int main(void)
{
	struct headless headless;
	headless_init(&headless, 64);

	printf("Drawing %d frames on %s.\n", FRAME_COUNT, glGetString(GL_RENDERER));
	const char *reason;
	if (!gputap_gl_is_supported(eglGetProcAddress, &reason))
		printf("Only CPU time is measured: %s.\n", reason);

	struct gputap_gl_timer *frame = gputap_gl_timer_create(eglGetProcAddress, NULL, 0);
	struct gputap_gl_timer *sky = gputap_gl_timer_create(eglGetProcAddress, "Sky", 0);
	struct gputap_gl_timer *water = gputap_gl_timer_create(eglGetProcAddress, "Water", 0);
	int heavy_steps = count_heavy_steps(&headless);

	int64_t due_ns = clock_now_ns();
	for (int i = 1; i <= FRAME_COUNT; i++) {
		if (i == HITCH_FRAME)
			work_for(HITCH_NS);
		gputap_gl_timer_start(frame);
		glClear(GL_COLOR_BUFFER_BIT);
		draw_pass(&headless, sky, 1);
		draw_pass(&headless, water, i > FRAME_COUNT / 2 ? heavy_steps : 1);
		gputap_gl_timer_stop(frame);

		/* With no window to swap, these two stand in for presenting at 60 Hz. */
		glFinish();
		int64_t now_ns = clock_now_ns();
		due_ns = MAX(due_ns + FRAME_PERIOD_NS, now_ns);
		struct timespec deadline = timespec_from_ns(due_ns);
		clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &deadline, NULL);
	}

	gputap_gl_timer_destroy(water);
	gputap_gl_timer_destroy(sky);
	gputap_gl_timer_destroy(frame);
	headless_finish(&headless);
	return EXIT_SUCCESS;
}
