/*
 * null_app FRAMES DRAWS: prints the mean CPU time of a frame on the null driver, in ns, over
 * each burst of frames. Between bursts it rests, to stay within the rate that a recorder takes.
 * It first prints the cost of reading the thread's CPU clock, which the layer does once a frame.
 */
#include <EGL/egl.h>
#include <GLES2/gl2.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"

#define BURST_FRAMES 1000
#define REST_US 50000

static double clock_cost_ns(void)
{
	int64_t first_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID), last_ns = first_ns;
	for (int i = 0; i < BURST_FRAMES; i++)
		last_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	return (double)(last_ns - first_ns) / BURST_FRAMES;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	int frames = atoi(argv[1]), draws = atoi(argv[2]);
	printf("clock %.1f\n", clock_cost_ns());
	eglMakeCurrent(&frames, NULL, NULL, &draws);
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
