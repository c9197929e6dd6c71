/* Follows the lives of the app's GL contexts, and which is current. No call changes errno. */
#ifndef PROBES_APP_GL_LAYER_CONTEXT_H
#define PROBES_APP_GL_LAYER_CONTEXT_H

#include "probes/app/gl/layer/frames.h"

/* Around making `handle` current, or none if it is NULL. The second follows only a success. */
void context_before_switch(const void *handle);
void context_after_switch(const void *display, const void *handle, gputap_gl_loader load);

/* Returns the handle. It may be that of a context that ended unseen, as with its display. */
void *context_note_new(void *handle);

/* The handle's context is gone, or will be when it is no longer current. */
void context_forget(const void *handle);
void context_forget_display(const void *display);
void context_forget_surface(uintptr_t surface);

#endif
