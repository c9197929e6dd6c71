#include "probes/app/gl/layer/frames.h"

#include "base/clock.h"
#include "probes/app/transport/guest.h"

/* Drivers let an app run about three frames ahead of the GPU. */
#define FRAMES_IN_FLIGHT 8

/* Until a process swaps, its waits for the GPU end its frames. After that, only swaps do. */
static atomic_bool process_swaps;

static _Thread_local struct gl_frames *current;
_Thread_local bool frames_await_work;

static void begin_frame(struct gl_frames *frames)
{
	timer_collect(&frames->timer);
	bool was_measured = frames->ticket != 0;
	frames->begin_ns = clock_now_ns();
	frames->ticket = channel_ticket(frames->begin_ns);
	if (!was_measured || frames->ticket)
		return;
	/* The next frames to be measured do not follow on from the last ones. */
	frames->off_screen.last_end_ns = 0;
	for (size_t i = 0; i < MAX_SURFACES; i++)
		frames->surfaces[i].stream.last_end_ns = 0;
}

static void end_frame(struct gl_frames *frames, struct app_stream *stream, int64_t end_ns)
{
	struct frame_record *record = &frames->timer.running.record;
	if (stream == &frames->off_screen)
		record->origin = FRAME_ORIGIN_OFF_SCREEN;
	record->frame.compile_ns = frames->compile_ns;
	frames->compile_ns = 0;
	frames->first_finish_ns = 0;
	frames->last_closing_fence = frames->closing_fence;
	frames->fence_count = frames->closing_fence = 0;
	timer_stop(&frames->timer, stream, end_ns);
}

bool frames_init(struct gl_frames *frames, gputap_gl_loader load)
{
	if (!timer_init(&frames->timer, load, FRAMES_IN_FLIGHT))
		return false;
	frames->timer.is_layer = true;
	frames->ticket = channel_ticket(clock_now_ns());
	return true;
}

static bool first_finish_ended_a_frame(const struct gl_frames *frames)
{
	return frames->first_finish_ns && !process_swaps;
}

void frames_finish(struct gl_frames *frames)
{
	if (first_finish_ended_a_frame(frames))
		end_frame(frames, &frames->off_screen, frames->first_finish_ns);
	timer_finish(&frames->timer);
	for (size_t i = 0; i < MAX_SURFACES; i++)
		stream_close(&frames->surfaces[i].stream);
	/* If the app swaps, these were its loading. Their id stays taken, so no window gets it. */
	if (!process_swaps)
		stream_close(&frames->off_screen);
}

void frames_forget_surface(struct gl_frames *frames, uintptr_t surface)
{
	for (size_t i = 0; i < MAX_SURFACES; i++) {
		if (frames->surfaces[i].handle == surface)
			frames->surfaces[i].handle = 0;
	}
}

static bool may_issue_queries(void)
{
	return current && !current->is_in_call && !current->is_in_list;
}

static bool needs_span(const struct gl_frames *frames)
{
	const struct gl_timer *timer = &frames->timer;
	if (!frames->ticket || timer->is_in_span)
		return frames->closing_fence != 0;
	return !timer->is_running || frames->first_finish_ns ||
	       timer->running.record.no_gpu == NO_GPU_NONE;
}

static void update_await_work(void)
{
	frames_await_work = may_issue_queries() && needs_span(current);
}

static void set_in_call(bool is_in_call)
{
	current->is_in_call = is_in_call;
	update_await_work();
}

void frames_make_current(struct gl_frames *frames)
{
	current = frames;
	update_await_work();
}

struct gl_timer *frames_current_timer(void)
{
	return current ? &current->timer : NULL;
}

void frames_before_work(void)
{
	KEEP_ERRNO;
	struct gl_frames *frames = current;
	frames_await_work = false;
	if (first_finish_ended_a_frame(frames)) {
		end_frame(frames, &frames->off_screen, frames->first_finish_ns);
		/* The thread's clock was read later than the frame ended. */
		frames->off_screen.tid = 0;
		frames->begin_ns = frames->after_first_finish_ns;
	}
	frames->first_finish_ns = 0;
	frames->closing_fence = 0;
	if (!frames->timer.is_running)
		timer_start(&frames->timer, frames->ticket, frames->begin_ns, clock_now_ns(),
			    NO_GPU_NONE);
	else if (!frames->timer.is_in_span)
		timer_begin_span(&frames->timer, clock_now_ns());
}

void frames_before_flush(void)
{
	KEEP_ERRNO;
	if (may_issue_queries() && current->timer.is_in_span &&
	    timer_has_spare_span(&current->timer))
		timer_end_span(&current->timer, clock_now_ns());
	update_await_work();
}

/*
 * A player such as mpv draws, makes a fence, and sleeps until it is time to swap. But a fence may
 * also be in the middle of a pass, which a query would split on a tiling GPU. So a span ends only
 * at the fence that closed the last frame's work.
 */
void frames_before_fence(void)
{
	if (!may_issue_queries() || !current->timer.is_in_span || current->closing_fence)
		return;
	current->closing_fence = ++current->fence_count;
	if (current->closing_fence == current->last_closing_fence)
		frames_before_flush();
	update_await_work();
}

bool frames_before_finish(void)
{
	KEEP_ERRNO;
	if (!may_issue_queries() || process_swaps) {
		frames_before_flush();
		return false;
	}
	if (!current->timer.is_running || current->first_finish_ns)
		return !current->ticket;

	int64_t now_ns = clock_now_ns();
	if (current->off_screen.is_open) {
		end_frame(current, &current->off_screen, now_ns);
		return true;
	}
	/* Many apps finish just before they swap, so this ends a frame only if work comes next. */
	timer_end_span(&current->timer, now_ns);
	current->first_finish_ns = now_ns;
	return false;
}

void frames_after_finish(bool has_ended_frame)
{
	KEEP_ERRNO;
	if (!may_issue_queries())
		return;
	if (current->first_finish_ns)
		current->after_first_finish_ns = clock_now_ns();
	if (has_ended_frame)
		begin_frame(current);
	update_await_work();
}

/* A surface that replaces a destroyed one, as on a resize, takes its stream too. */
static struct gl_surface *find_surface(struct gl_frames *frames, uintptr_t handle)
{
	struct gl_surface *spare = NULL, *stalest = &frames->surfaces[0];
	for (size_t i = 0; i < MAX_SURFACES; i++) {
		struct gl_surface *surface = &frames->surfaces[i];
		if (surface->handle == handle)
			return surface;
		if (!spare && !surface->handle)
			spare = surface;
		if (surface->stream.last_end_ns < stalest->stream.last_end_ns)
			stalest = surface;
	}
	spare = spare ? spare : stalest;
	spare->handle = handle;
	spare->stream.last_end_ns = 0;
	return spare;
}

struct gl_frames *frames_before_swap(uintptr_t surface)
{
	KEEP_ERRNO;
	struct gl_frames *frames = current;
	if (!frames || frames->is_in_call)
		return NULL;
	atomic_store_explicit(&process_swaps, true, memory_order_relaxed);
	struct gl_surface *last = frames->last_swapped;
	if (frames->ticket && (!last || last->handle != surface)) {
		/* A window that is no longer drawn to does not hang, if its context goes on. */
		if (last)
			channel_set_unfinished(frames->ticket, last->stream.id, 0);
		frames->last_swapped = find_surface(frames, surface);
	}
	if (frames->ticket) {
		int64_t now_ns = clock_now_ns();
		if (!frames->timer.is_running)
			timer_start(&frames->timer, frames->ticket, frames->begin_ns, now_ns,
				    NO_GPU_WORK);
		end_frame(frames, &frames->last_swapped->stream, now_ns);
	}
	set_in_call(true);
	return frames;
}

void frames_after_swap(struct gl_frames *frames)
{
	KEEP_ERRNO;
	if (!frames || frames != current)
		return;
	begin_frame(frames);
	set_in_call(false);
}

int64_t frames_before_compile(void)
{
	if (!current || !current->ticket || current->is_in_call)
		return 0;
	set_in_call(true);
	return clock_now_ns();
}

void frames_after_compile(int64_t begin_ns)
{
	if (!begin_ns || !current)
		return;
	current->compile_ns += clock_now_ns() - begin_ns;
	set_in_call(false);
}

void frames_set_in_list(bool is_in_list)
{
	if (current)
		current->is_in_list = is_in_list;
	update_await_work();
}
