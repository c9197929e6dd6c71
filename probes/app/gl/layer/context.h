/*
 * Follows the app's GL contexts and times their frames. The hooks call these, and each concerns
 * the calling thread's current context unless it names another. None changes errno.
 */
#ifndef PROBES_APP_GL_LAYER_CONTEXT_H
#define PROBES_APP_GL_LAYER_CONTEXT_H

#include <stdbool.h>

#include "probes/app/gl/gputap-gl.h"

struct context;

/* Around making `handle` current, or none if it is NULL. The second follows only a success. */
void context_before_switch(const void *handle);
void context_after_switch(const void *display, const void *handle, gputap_gl_loader load);

/* The handle's context is gone, or will be when it is no longer current. */
void context_forget(const void *handle);
void context_forget_display(const void *display);

/* Every draw tests this, and the first in a measured frame then makes the call. */
extern _Thread_local bool context_awaits_work;
void context_before_first_work(void);

/* Pass the first one's result, which may be NULL, to the second. */
struct context *context_before_swap(void);
void context_after_swap(struct context *context);

/* The app is about to use a query name, which the layer gives up if it holds it. */
void context_yield_query_name(unsigned name);

/* The app is about to do what an elapsed-time query of the layer's would disturb. */
void context_yield_elapsed_query(void);

/* The app has read the disjoint flag. Returns whether the layer had cleared it before. */
bool context_share_disjoint_flag(bool is_set);

#endif
