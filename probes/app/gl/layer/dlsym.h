/* The preloaded layer stands in for dlsym, which is how apps that open GL themselves find it. */
#ifndef PROBES_APP_GL_LAYER_DLSYM_H
#define PROBES_APP_GL_LAYER_DLSYM_H

#include <stdbool.h>

/* The C library's dlsym, with the layer as its caller. */
void *dlsym_unhooked(void *handle, const char *name);

/* The dlsym that the app would call without the layer, which may be another preloaded library's. */
void *dlsym_below(void *handle, const char *name);

/* linux.c defines these: whether the name is hooked, and what dlsym then gives the app. */
bool platform_has_hook(const char *name);
void *platform_dlsym(void *handle, const char *name);

#endif
