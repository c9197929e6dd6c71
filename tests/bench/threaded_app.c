/*
 * A game of 60 threads on the null driver, until it is killed. Six of them work for 1 ms in each of
 * its 60 frames a second, and the rest for 0.1 ms ten times a second.
 */
#include <EGL/egl.h>
#include <GLES2/gl2.h>
#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"

#define THREADS 60
#define WORKERS 6
#define FRAME_NS (NS_PER_S / 60)

static pthread_barrier_t frame_start;

static void spin(int64_t ns)
{
	int64_t end_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + ns;
	while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		continue;
}

static void do_frames_work(void)
{
	pthread_barrier_wait(&frame_start);
	spin(NS_PER_MS);
}

static void *work(void *data)
{
	for (;;)
		do_frames_work();
	return data;
}

static void *do_chores(void *data)
{
	for (;;) {
		usleep(100000);
		spin(100 * NS_PER_US);
	}
	return data;
}

int main(void)
{
	pthread_t thread;
	pthread_barrier_init(&frame_start, NULL, WORKERS);
	for (int i = 1; i < THREADS; i++) {
		if (pthread_create(&thread, NULL, i < WORKERS ? work : do_chores, NULL))
			return 1;
	}

	int display, context;
	eglMakeCurrent(&display, NULL, NULL, &context);
	for (int64_t due_ns = clock_now_ns();; due_ns += FRAME_NS) {
		struct timespec due = timespec_from_ns(due_ns);
		clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &due, NULL);
		do_frames_work();
		glDrawArrays(GL_TRIANGLES, 0, 3);
		eglSwapBuffers(&display, NULL);
	}
}
