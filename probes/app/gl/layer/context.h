/*
 * Follows the app's GL contexts and times their frames. The hooks call these, and each concerns
 * the calling thread's current context unless it names another. None changes errno.
 */
#ifndef PROBES_APP_GL_LAYER_CONTEXT_H
#define PROBES_APP_GL_LAYER_CONTEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "probes/app/gl/gputap-gl.h"

struct gl_context;

/* Around making `handle` current, or none if it is NULL. The second follows only a success. */
void context_before_switch(const void *handle);
void context_after_switch(const void *display, const void *handle, gputap_gl_loader load);

/* Returns the handle. It may be that of a context that ended unseen, as with its display. */
void *context_note_new(void *handle);

/* The handle's context is gone, or will be when it is no longer current. */
void context_forget(const void *handle);
void context_forget_display(const void *display);
void context_forget_surface(uintptr_t surface);

/* Every draw tests this, and the first in a span of a measured frame then makes the call. */
extern _Thread_local bool context_awaits_work;
void context_before_first_work(void);

/* Pass the first one's result, which may be NULL, to the second. */
struct gl_context *context_before_swap(uintptr_t surface);
void context_after_swap(struct gl_context *context);

void context_before_flush(void);
void context_before_fence(void);

/* Each pair goes around a call. Pass the first one's result to the second. */
bool context_before_finish(void);
void context_after_finish(bool has_ended_frame);
int64_t context_before_compile(void);
void context_after_compile(int64_t begin_ns);

/* While the app makes a display list, a query of the layer's would become a part of it. */
void context_set_in_list(bool is_in_list);

/* The app is about to use a query name, which the layer gives up if it holds it. */
void context_yield_query_name(unsigned name);

/* The app is about to do what an elapsed-time query of the layer's would disturb. */
void context_yield_elapsed_query(void);

/* The app has read the disjoint flag. Returns whether the layer had cleared it before. */
bool context_share_disjoint_flag(bool is_set);

#endif
