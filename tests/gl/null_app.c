/*
 * null_app FRAMES DRAWS: prints the mean CPU time of a frame on the null driver, in ns, over
 * each burst of frames. Between bursts it rests, to stay within the rate that a recorder takes.
 * null_app FRAMES apart: prints the time of each frame of one draw, with 100 us between them, and
 * of a reading of the thread's CPU clock.
 */
#include <EGL/egl.h>
#include <GLES2/gl2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

#define BURST_FRAMES 1000
#define REST_US 50000
#define APART_NS (100 * NS_PER_US)

static void draw_apart(int frames)
{
	for (int frame = 0; frame < frames; frame++) {
		int64_t begin_ns = clock_now_ns();
		glDrawArrays(GL_TRIANGLES, 0, 3);
		eglSwapBuffers(&frames, NULL);
		int64_t drawn_ns = clock_now_ns();
		clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
		int64_t read_ns = clock_now_ns(), empty_ns = clock_now_ns() - read_ns;
		printf("frame %d clock %d\n", (int)(drawn_ns - begin_ns - empty_ns),
		       (int)(read_ns - drawn_ns - empty_ns));
		while (clock_now_ns() < begin_ns + APART_NS)
			continue;
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	int frames = atoi(argv[1]), draws = atoi(argv[2]);
	eglMakeCurrent(&frames, NULL, NULL, &draws);
	if (strcmp(argv[2], "apart") == 0) {
		draw_apart(frames);
		return 0;
	}
	for (int burst = 0; burst < frames / BURST_FRAMES; burst++) {
		int64_t begin_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
		for (int frame = 0; frame < BURST_FRAMES; frame++) {
			for (int draw = 0; draw < draws; draw++)
				glDrawArrays(GL_TRIANGLES, 0, 3);
			eglSwapBuffers(&frames, NULL);
		}
		printf("burst %.1f\n",
		       (double)(clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - begin_ns) / BURST_FRAMES);
		usleep(REST_US);
	}
	return 0;
}
