#include "daemon/frames/display_poller.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/util.h"
#include "daemon/worker.h"
#include "probes/system/android/display.h"
#include "probes/system/android/dumpsys.h"

/* Above those of an app's own layer or library, which may draw in the same process. */
#define FIRST_STREAM UINT32_C(0x40000000)

struct display_poller {
	struct job job;
	struct worker *worker;
	struct loop_watch *timer;
	const struct frames_listener *listener;
	void *data;

	char package[PROCESS_NAME_MAX + 1];
	bool is_wanted;
	bool starts_anew;
	bool is_polling;
	unsigned polls_owed; /* before it is settled */
	int64_t began_ns;

	struct display display; /* these two are the worker's during a poll */
	int error;
};

static void run_poll(struct job *job)
{
	struct display_poller *poller = (struct display_poller *)job;
	poller->error = display_poll(&poller->display);
}

static void deliver_frame(const struct display_poller *poller, const struct display_event *event)
{
	const struct frame frame = {
		.api = FRAME_API_DISPLAY,
		.pid = event->pid,
		.process_name = event->package,
		.stream = FIRST_STREAM + event->stream,
		.cpu_begin_ns = event->time_ns,
		.cpu_ns = FRAME_UNKNOWN,
		.gpu_begin_ns = FRAME_UNKNOWN,
		.gpu_ns = FRAME_UNKNOWN,
		.interval_ns = event->interval_ns,
		.thread_cpu_ns = FRAME_UNKNOWN,
		.compile_ns = FRAME_UNKNOWN,
		.is_secondary = event->is_secondary,
	};
	poller->listener->frame(poller->data, &frame);
}

static void deliver(const struct display_poller *poller)
{
	const struct frames_listener *listener = poller->listener;
	array_for_each(const struct display_event, event, &poller->display.events) {
		if (event->kind == DISPLAY_FRAME)
			deliver_frame(poller, event);
		else if (event->kind == DISPLAY_GAP)
			listener->dropped(poller->data, 1);
		else if (event->kind == DISPLAY_OVERDUE)
			listener->unfinished(poller->data, event->pid, 0, event->time_ns);
		else
			listener->process_left(poller->data, event->pid);
	}
	if (poller->error)
		listener->refused(poller->data, 0, "",
				  poller->error == -ETIMEDOUT
					  ? DISPLAY_IS_LATE
					  : "SurfaceFlinger did not give its history of frames");
}

static void finish_poll(struct job *job)
{
	struct display_poller *poller = (struct display_poller *)job;
	poller->is_polling = false;
	poller->polls_owed -= poller->polls_owed > 0;
	if (!poller->is_wanted)
		return;
	deliver(poller);
	bool is_due = poller->polls_owed || poller->starts_anew;
	timer_set(poller->timer, poller->began_ns + (is_due ? 0 : poller->display.period_ns));
}

static void begin_poll(void *data, uint32_t events)
{
	(void)events;
	struct display_poller *poller = data;
	if (poller->is_polling)
		return;
	if (poller->starts_anew) {
		display_finish(&poller->display);
		display_init(&poller->display, &display_android, poller->package);
	}
	poller->starts_anew = false;
	poller->is_polling = true;
	poller->began_ns = clock_now_ns();
	memcpy(poller->display.package, poller->package, sizeof(poller->package));
	worker_submit(poller->worker, &poller->job);
}

struct display_poller *display_poller_create(struct loop *loop,
					     const struct frames_listener *listener, void *data)
{
	struct worker *worker;
	if (!dumpsys_is_open() || worker_create(&worker, loop) < 0)
		return NULL;
	struct display_poller *poller = xcalloc(1, sizeof(*poller));
	*poller = (struct display_poller){ .job = { run_poll, finish_poll },
					   .worker = worker,
					   .timer = loop_timer(loop, begin_poll, poller),
					   .listener = listener,
					   .data = data };
	return poller;
}

void display_poller_destroy(struct display_poller *poller)
{
	if (!poller)
		return;
	poller->is_wanted = false;
	watch_destroy(poller->timer);
	if (!worker_destroy(poller->worker))
		return;
	display_finish(&poller->display);
	free(poller);
}

void display_poller_follow(struct display_poller *poller, const char *package)
{
	if (!poller)
		return;
	if (!package) {
		poller->polls_owed = 0;
		timer_set(poller->timer, 0);
	} else if (!poller->is_wanted) {
		poller->starts_anew = true;
		timer_set(poller->timer, clock_now_ns());
	}
	poller->is_wanted = package != NULL;
	format_into(poller->package, sizeof(poller->package), "%s", package ? package : "");
}

void display_poller_catch_up(struct display_poller *poller)
{
	if (!poller || !poller->is_wanted)
		return;
	/* A poll that has begun may have passed the game's layer already. */
	poller->polls_owed = 1 + poller->is_polling;
	timer_set(poller->timer, clock_now_ns());
}

bool display_poller_is_settled(const struct display_poller *poller)
{
	return !poller || !poller->polls_owed;
}
