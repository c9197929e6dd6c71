/* A GLES 2 context with no window. */
#ifndef PROBES_APP_LOAD_CONTEXT_H
#define PROBES_APP_LOAD_CONTEXT_H

#include <EGL/egl.h>
#include <stdbool.h>

#include "probes/app/load/protocol.h"

struct load_context {
	EGLDisplay display;
	EGLContext context;
	EGLSurface surface;
	enum load_device device;
};

/* Makes one current on the GPU that has one of `nodes`, or failing that on any renderer. */
bool load_context_init(struct load_context *self, const char *nodes);
void load_context_finish(struct load_context *self);

#endif
