/* gputap-load: draws known work off screen, and says how much and when. See protocol.h. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "probes/app/gl/timer.h"
#include "probes/app/load/context.h"
#include "probes/app/load/drawing.h"

/* Beside a frame this long, the time to submit it and to wake up after it is small. */
#define FRAME_NS (20 * NS_PER_MS)
#define LEAST_FRAMES 5
#define MOST_CELLS (1 << 23)
#define QUERIES 4

#define FIRST_STEP_ARGUMENT 3
#define ARGUMENTS_PER_STEP 3

struct running_step {
	struct gl_timer timer; /* first, so that its address is ours */
	struct app_stream stream;
	int64_t wall_ns[QUERIES]; /* of the frames that await their GPU time */
	int64_t figures[LOAD_FIGURE_COUNT];
};

static void sleep_for(int64_t ns)
{
	struct timespec left = timespec_from_ns(ns);
	while (nanosleep(&left, &left) < 0)
		continue;
}

/*
 * Goes by the best pace so far, since a GPU's clock takes a while to rise and any frame may be
 * held up.
 */
static int find_cells(struct load_drawing *drawing, int64_t least_ns)
{
	drawing_bind(drawing);
	int64_t cells = 1, end_ns = clock_now_ns() + least_ns;
	for (int steady_frames = 0; steady_frames < 3 || clock_now_ns() < end_ns;) {
		int64_t begin_ns = clock_now_ns();
		drawing_issue_frame(drawing, (int)cells);
		glFinish();
		int64_t fitting = cells * FRAME_NS / (clock_now_ns() - begin_ns + 1);
		fitting = MIN(fitting, MIN(8 * cells, MOST_CELLS));
		steady_frames = fitting > cells + cells / 8 ? 0 : steady_frames + 1;
		cells = MAX(cells, fitting);
	}
	return (int)cells;
}

static void take_gpu_time(struct gl_timer *timer, const struct gl_measurement *measurement)
{
	struct running_step *step = (struct running_step *)timer;
	int64_t *figures = step->figures;
	int64_t wall_ns = step->wall_ns[measurement->caller_timestamp % QUERIES];
	if (measurement->record.no_gpu != NO_GPU_NONE) {
		if (!figures[LOAD_NO_GPU] || measurement->record.no_gpu != NO_GPU_ENDED)
			figures[LOAD_NO_GPU] = measurement->record.no_gpu;
	} else if (figures[LOAD_TIMED_FRAMES]++ == 0 || wall_ns < figures[LOAD_TIMED_WALL_NS]) {
		figures[LOAD_TIMED_WALL_NS] = wall_ns;
		figures[LOAD_TIMED_GPU_NS] = measurement->record.gpu_ns;
	}
}

/* Returns how long the frame took. */
static int64_t draw_frame(struct running_step *step, struct load_drawing *drawing, int cells)
{
	int64_t *figures = step->figures, number = figures[LOAD_FRAMES]++;
	struct gl_timer *timer = step->timer.on_done ? &step->timer : NULL;
	int64_t begin_ns = clock_now_ns();
	if (timer) {
		timer_start(timer, 0, begin_ns, begin_ns, NO_GPU_NONE);
		timer->running.caller_timestamp = number;
	}
	drawing_issue_frame(drawing, cells);
	if (timer)
		timer_stop(timer, &step->stream, clock_now_ns());
	glFinish();

	int64_t wall_ns = clock_now_ns() - begin_ns;
	figures[LOAD_DRAWING_NS] += wall_ns;
	figures[LOAD_FASTEST_NS] = number ? MIN(figures[LOAD_FASTEST_NS], wall_ns) : wall_ns;
	if (timer && timer->running.record.no_gpu != NO_GPU_BUSY) {
		step->wall_ns[number % QUERIES] = wall_ns;
		timer_collect(timer);
	}
	return wall_ns;
}

static void draw_step(struct running_step *step, struct load_drawing *drawing, long manner,
		      int cells, int64_t end_ns)
{
	if (manner >= LOAD_TIMED && timer_init(&step->timer, eglGetProcAddress, QUERIES))
		step->timer.on_done = take_gpu_time;
	drawing_bind(drawing);
	while (clock_now_ns() < end_ns || step->figures[LOAD_FRAMES] < LEAST_FRAMES) {
		int64_t wall_ns =
			draw_frame(step, drawing, manner == LOAD_TIMED_LONG ? 3 * cells : cells);
		if (manner == LOAD_HALF_DUTY)
			sleep_for(wall_ns);
	}
	if (step->timer.on_done) {
		timer_release_queries(&step->timer, NO_GPU_ENDED);
		timer_finish(&step->timer);
		stream_close(&step->stream);
	}
	/* After an error, such as a lack of memory, it is not known what was drawn. */
	if (glGetError() != GL_NO_ERROR)
		step->figures[LOAD_FRAMES] = 0;
}

static long number_of(const char *text)
{
	return strtol(text, NULL, 10);
}

static enum load_scene scene_of(const char *text)
{
	return (enum load_scene)((unsigned long)number_of(text) % LOAD_SCENE_COUNT);
}

static void run_step(struct load_drawing *drawings, int cells, char **arguments)
{
	struct load_drawing *drawing = &drawings[scene_of(arguments[0])];
	int64_t duration_ns = number_of(arguments[2]) * NS_PER_MS, begin_ns = clock_now_ns();
	struct running_step step = { .figures[LOAD_BEGIN_NS] = begin_ns };
	if (drawing->is_usable)
		draw_step(&step, drawing, number_of(arguments[1]), cells, begin_ns + duration_ns);
	else
		sleep_for(duration_ns);
	step.figures[LOAD_END_NS] = clock_now_ns();

	char line[256] = "step";
	for (size_t i = 0, length = sizeof("step") - 1; i < LOAD_FIGURE_COUNT; i++)
		length += (size_t)snprintf(line + length, sizeof(line) - length, " %lld",
					   (long long)step.figures[i]);
	dprintf(STDOUT_FILENO, "%s\n", line);
}

int main(int argc, char **argv)
{
	if (argc <= FIRST_STEP_ARGUMENT || (argc - FIRST_STEP_ARGUMENT) % ARGUMENTS_PER_STEP) {
		dprintf(STDERR_FILENO, LOAD_PROGRAM " is a part of `gputap selftest`\n");
		return EXIT_USAGE;
	}
	struct load_context context;
	if (!load_context_init(&context, argv[1])) {
		dprintf(STDERR_FILENO, LOAD_PROGRAM ": no EGL driver gives a GLES 2 context; "
						    "Mesa's are in libgl1-mesa-dri on Debian\n");
		return 1;
	}
	dprintf(STDOUT_FILENO, "renderer %s\nversion %s\ndevice %d\n", glGetString(GL_RENDERER),
		glGetString(GL_VERSION), (int)context.device);

	struct load_drawing drawings[LOAD_SCENE_COUNT] = { 0 };
	for (int i = FIRST_STEP_ARGUMENT; i < argc; i += ARGUMENTS_PER_STEP)
		drawing_prepare(&drawings[scene_of(argv[i])], scene_of(argv[i]));
	int cells = (int)number_of(argv[2]);
	if (!cells && drawings[LOAD_ARITHMETIC].is_usable)
		cells = find_cells(&drawings[LOAD_ARITHMETIC],
				   number_of(argv[FIRST_STEP_ARGUMENT + 2]) * NS_PER_MS);
	dprintf(STDOUT_FILENO, "cells %d\n", cells);

	for (int i = FIRST_STEP_ARGUMENT; i < argc; i += ARGUMENTS_PER_STEP)
		run_step(drawings, cells, &argv[i]);
	load_context_finish(&context);
	return 0;
}
