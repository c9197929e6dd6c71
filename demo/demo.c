/* A GLES program that times its frames and two passes with libgputap-gl, while its load rises. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "demo/headless.h"
#include "probes/app/gl/gputap-gl.h"

#define FRAME_COUNT 120
#define FRAME_PERIOD_NS (NS_PER_S / 60)

static void draw_pass(const struct headless *headless, struct gputap_gl_timer *timer, int steps)
{
	gputap_gl_timer_start(timer);
	headless_draw(headless, steps);
	gputap_gl_timer_stop(timer);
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

	int64_t start_ns = clock_now_ns();
	for (int i = 1; i <= FRAME_COUNT; i++) {
		gputap_gl_timer_start(frame);
		glClear(GL_COLOR_BUFFER_BIT);
		draw_pass(&headless, sky, 1);
		draw_pass(&headless, water, 1 + i / 20);
		gputap_gl_timer_stop(frame);

		/* With no window to swap, these two stand in for presenting at 60 Hz. */
		glFinish();
		struct timespec deadline = timespec_from_ns(start_ns + i * FRAME_PERIOD_NS);
		clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &deadline, NULL);
	}

	gputap_gl_timer_destroy(water);
	gputap_gl_timer_destroy(sky);
	gputap_gl_timer_destroy(frame);
	headless_finish(&headless);
	return EXIT_SUCCESS;
}
