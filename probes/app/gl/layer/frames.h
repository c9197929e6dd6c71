/*
 * Divides what a context does into frames, and a frame's work into spans. Calls that name no frames
 * are about those of the thread's current context, if it has one, and leave errno alone.
 */
#ifndef PROBES_APP_GL_LAYER_FRAMES_H
#define PROBES_APP_GL_LAYER_FRAMES_H

#include "probes/app/gl/timer.h"

#define MAX_SURFACES 16

struct gl_surface {
	_Atomic uintptr_t handle; /* 0 once the app has destroyed it */
	struct app_stream stream;
};

struct gl_frames {
	struct gl_timer timer;
	uint32_t ticket;  /* 0 if this frame is not measured */
	int64_t begin_ns; /* 0 in the first frame, which is mostly loading */
	int64_t compile_ns;
	bool is_in_call; /* of a hook, within which the driver or another hook may call ours */
	bool is_in_list; /* between glNewList and glEndList */

	/* Fences are counted from 1 in each frame. */
	unsigned fence_count;
	unsigned closing_fence; /* the first that no work has followed so far, or 0 */
	unsigned last_closing_fence;

	struct gl_surface surfaces[MAX_SURFACES];
	struct gl_surface *last_swapped;

	struct app_stream off_screen;
	int64_t first_finish_ns; /* while it is not known whether a swap follows that finish */
	int64_t after_first_finish_ns;
};

/* Returns false if memory ran out. */
bool frames_init(struct gl_frames *frames, gputap_gl_loader load);

/* These two make no GL call, and are for any thread. */
void frames_finish(struct gl_frames *frames);
void frames_forget_surface(struct gl_frames *frames, uintptr_t surface);

/* NULL stands for no context. */
void frames_make_current(struct gl_frames *frames);
struct gl_timer *frames_current_timer(void);

/* Every draw tests this, and the first in a span of a measured frame then makes the call. */
extern _Thread_local bool frames_await_work;
void frames_before_work(void);

/* The driver is about to hand its commands to the GPU. */
void frames_before_flush(void);
void frames_before_fence(void);

/* Each pair goes around a call. Pass the first one's result to the second. */
struct gl_frames *frames_before_swap(uintptr_t surface);
void frames_after_swap(struct gl_frames *frames);
bool frames_before_finish(void); /* a call that waits until the GPU has finished */
void frames_after_finish(bool has_ended_frame);
int64_t frames_before_compile(void);
void frames_after_compile(int64_t begin_ns);

/* While the app makes a display list, a query of the layer's would become a part of it. */
void frames_set_in_list(bool is_in_list);

#endif
