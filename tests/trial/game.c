/*
 * A game with faults of a known size: game [OPTION=NUMBER]...
 *
 * The options are those of `struct options`. Work is counted in CPU time, so that it takes longer
 * when the core is shared.
 */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/util.h"
#include "tests/trial/renderer.h"

static struct options {
	double seconds;
	double fps;          /* a limiter that sleeps; 0 is none */
	double main_ms;      /* of work in each frame */
	double worker_ms;    /* the same on another thread, which the main one waits for */
	double layers;       /* drawn in each frame */
	double layers_later; /* from half way */
	double hitch_every_s;
	double sleep_ms, work_ms, compile_ms; /* in each hitch */
	double leaks;                         /* in each frame */
} options = { .seconds = 3, .layers = 1 };

static sem_t work_is_ready, work_is_done;

static void set_option(const char *word)
{
#define OPTION(name) \
	{ \
#name "=", &options.name \
	}
	static const struct {
		const char *prefix;
		double *value;
	} all[] = {
		OPTION(seconds), OPTION(fps),          OPTION(main_ms),       OPTION(worker_ms),
		OPTION(layers),  OPTION(layers_later), OPTION(hitch_every_s), OPTION(sleep_ms),
		OPTION(work_ms), OPTION(compile_ms),   OPTION(leaks),
	};
	for (size_t i = 0; i < ARRAY_LEN(all); i++) {
		if (strncmp(word, all[i].prefix, strlen(all[i].prefix)) == 0) {
			*all[i].value = strtod(word + strlen(all[i].prefix), NULL);
			return;
		}
	}
	errx(EXIT_USAGE, "unknown option %s", word);
}

static int64_t ns_of_ms(double ms)
{
	return (int64_t)(ms * 1e6);
}

static void think(void)
{
	for (volatile int i = 0; i < 10000; i++)
		continue;
}

static void repeat_for(double cpu_ms, void (*step)(void))
{
	int64_t end_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + ns_of_ms(cpu_ms);
	while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		step();
}

static void sleep_until(int64_t time_ns)
{
	struct timespec deadline = timespec_from_ns(time_ns);
	clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &deadline, NULL);
}

static void *work(void *unused)
{
	pthread_setname_np(pthread_self(), "physics");
	while (sem_wait(&work_is_ready) == 0) {
		repeat_for(options.worker_ms, think);
		sem_post(&work_is_done);
	}
	return unused;
}

static void hitch(void)
{
	sleep_until(clock_now_ns() + ns_of_ms(options.sleep_ms));
	repeat_for(options.work_ms, think);
	repeat_for(options.compile_ms, renderer_compile_shader);
}

static void run_frame(bool is_later)
{
	if (options.worker_ms > 0) {
		sem_post(&work_is_ready);
		sem_wait(&work_is_done);
	}
	repeat_for(options.main_ms, think);
	for (unsigned i = 0; i < (unsigned)options.leaks; i++)
		renderer_leak();
	renderer_draw((unsigned)(is_later && options.layers_later > 0 ? options.layers_later
								      : options.layers));
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		set_option(argv[i]);
	renderer_init();
	sem_init(&work_is_ready, 0, 0);
	sem_init(&work_is_done, 0, 0);
	pthread_t worker;
	pthread_create(&worker, NULL, work, NULL);

	int64_t start_ns = clock_now_ns(), length_ns = ns_of_ms(options.seconds * 1e3);
	int64_t between_hitches_ns = ns_of_ms(options.hitch_every_s * 1e3);
	int64_t hitch_ns = start_ns + between_hitches_ns, due_ns = start_ns;
	for (int64_t now_ns; (now_ns = clock_now_ns()) < start_ns + length_ns;) {
		if (between_hitches_ns && now_ns >= hitch_ns) {
			hitch();
			hitch_ns += between_hitches_ns;
			due_ns = clock_now_ns();
		}
		run_frame(now_ns >= start_ns + length_ns / 2);
		if (options.fps > 0) {
			due_ns = MAX(due_ns + ns_of_ms(1e3 / options.fps), clock_now_ns());
			sleep_until(due_ns);
		}
	}
	return EXIT_SUCCESS;
}
