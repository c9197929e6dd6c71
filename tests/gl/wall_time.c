/*
 * Compares the library's durations with wall time around glFinish, for three amounts of work, on
 * the machine's GPU or softpipe. Exits with 0 if they agree within 10 % and grow with the work.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "demo/headless.h"
#include "probes/app/gl/gputap-gl.h"
#include "probes/app/transport/protocol.h"

#define AMOUNTS 3
#define REPEATS 9
#define MOST_ATTEMPTS 5
#define LIGHTEST_NS (4 * NS_PER_MS)

struct sample {
	struct gputap_gl_measurement timer;
	int64_t wall_ns;
	bool was_held_up; /* in the timer's calls, where a wait for a CPU is wall time alone */
};

static struct sample measure(const struct headless *headless, struct gputap_gl_timer *timer,
			     int steps)
{
	struct sample sample = { .timer.gpu_ns = -1 };
	int64_t begin_ns = clock_now_ns();
	gputap_gl_timer_start(timer);
	int64_t started_ns = clock_now_ns();
	headless_draw(headless, steps);
	int64_t drawn_ns = clock_now_ns();
	gputap_gl_timer_stop(timer);
	int64_t calls_ns = started_ns - begin_ns + clock_now_ns() - drawn_ns;
	glFinish();
	sample.wall_ns = clock_now_ns() - begin_ns;
	sample.was_held_up = calls_ns > sample.wall_ns / 20;
	gputap_gl_timer_take(timer, &sample.timer);
	return sample;
}

static bool is_better(const struct sample *sample, const struct sample *best)
{
	if (sample->was_held_up != best->was_held_up)
		return best->was_held_up;
	return sample->wall_ns < best->wall_ns;
}

/*
 * The quickest of each amount of work, since a busy machine only ever adds time. They take turns,
 * so that a busy spell falls on all alike.
 */
static void measure_best(const struct headless *headless, struct gputap_gl_timer *timer,
			 int lightest_steps, struct sample *best, int count)
{
	for (int repeat = 0; repeat < REPEATS; repeat++) {
		for (int i = 0, steps = lightest_steps; i < count; i++, steps *= 3) {
			struct sample sample = measure(headless, timer, steps);
			if (repeat == 0 || is_better(&sample, &best[i]))
				best[i] = sample;
		}
	}
}

static bool print_and_judge(const struct sample bests[AMOUNTS], int steps)
{
	bool agrees = true;
	int64_t previous_ns = 0;
	puts("steps wall_ns gpu_ns cpu_ns gpu/wall");
	for (int i = 0; i < AMOUNTS; i++, steps *= 3) {
		struct sample best = bests[i];
		double ratio = (double)best.timer.gpu_ns / (double)best.wall_ns;
		printf("%d %lld %lld %lld %.4f\n", steps, (long long)best.wall_ns,
		       (long long)best.timer.gpu_ns, (long long)best.timer.cpu_ns, ratio);
		agrees = agrees && ratio > 0.9 && ratio < 1.1 && best.timer.gpu_ns > previous_ns;
		previous_ns = best.timer.gpu_ns;
	}
	return agrees;
}

int main(int argc, char **argv)
{
	setenv(FRAMES_SOCKET_VARIABLE, "@gputap-test-nobody-listens", 0);
	struct headless headless;
	headless_init(&headless, argc > 1 ? atoi(argv[1]) : 48);
	const char *reason = NULL;
	gputap_gl_is_supported(eglGetProcAddress, &reason);
	printf("%s: %s\n", glGetString(GL_RENDERER), reason ? reason : "timer queries work");
	struct gputap_gl_timer *timer = gputap_gl_timer_create(eglGetProcAddress, NULL, 0);

	struct sample bests[AMOUNTS];
	int steps = 1;
	do
		measure_best(&headless, timer, steps *= 2, bests, 1);
	while (steps < 1 << 14 && bests[0].wall_ns < LIGHTEST_NS);

	/* On a busy machine, every repeat of one amount may have waited for a CPU. */
	bool agrees = false;
	for (int attempt = 0; attempt < MOST_ATTEMPTS && !agrees; attempt++) {
		measure_best(&headless, timer, steps, bests, AMOUNTS);
		agrees = print_and_judge(bests, steps);
	}
	printf("%llu discarded, GL error %#x\n",
	       (unsigned long long)gputap_gl_timer_losses(timer).discarded, glGetError());

	gputap_gl_timer_destroy(timer);
	headless_finish(&headless);
	return agrees ? EXIT_SUCCESS : EXIT_FAILURE;
}
