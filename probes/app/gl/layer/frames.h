/*
 * Divides what one context does into frames, and a frame's work into spans. All calls but the last
 * two are for the thread where the context is current.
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

/* Whether the next call that gives the GPU work must be preceded by frames_before_work. */
bool frames_await_work(const struct gl_frames *frames);
void frames_before_work(struct gl_frames *frames);

/* The driver is about to hand its commands to the GPU. */
void frames_before_flush(struct gl_frames *frames);

void frames_before_fence(struct gl_frames *frames);

/* Around a call that waits until the GPU has finished. Pass the first's result to the second. */
bool frames_before_finish(struct gl_frames *frames);
void frames_after_finish(struct gl_frames *frames, bool has_ended_frame);

void frames_before_swap(struct gl_frames *frames, uintptr_t surface);
void frames_after_swap(struct gl_frames *frames);

void frames_forget_surface(struct gl_frames *frames, uintptr_t surface);

/* Makes no GL call. */
void frames_finish(struct gl_frames *frames);

#endif
