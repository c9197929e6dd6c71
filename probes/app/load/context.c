#include "probes/app/load/context.h"

#include <EGL/eglext.h>
#include <stdio.h>
#include <string.h>

#define MAX_DEVICES 32

static bool make_current(struct load_context *self, EGLDisplay display, enum load_device device)
{
	static const EGLint wishes[] = { EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
					 EGL_OPENGL_ES2_BIT, EGL_NONE };
	static const EGLint size[] = { EGL_WIDTH, 1, EGL_HEIGHT, 1, EGL_NONE };
	static const EGLint version[] = { EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE };

	*self = (struct load_context){ .display = display, .device = device };
	EGLConfig config;
	EGLint count = 0;
	if (display == EGL_NO_DISPLAY || !eglInitialize(display, NULL, NULL) ||
	    !eglChooseConfig(display, wishes, &config, 1, &count) || count == 0)
		return false;
	self->surface = eglCreatePbufferSurface(display, config, size);
	self->context = eglCreateContext(display, config, EGL_NO_CONTEXT, version);
	if (self->context && eglMakeCurrent(display, self->surface, self->surface, self->context))
		return true;
	load_context_finish(self);
	return false;
}

static EGLDisplay get_display(EGLenum platform, void *native)
{
	PFNEGLGETPLATFORMDISPLAYEXTPROC get =
		(PFNEGLGETPLATFORMDISPLAYEXTPROC)eglGetProcAddress("eglGetPlatformDisplayEXT");
	return get ? get(platform, native, NULL) : EGL_NO_DISPLAY;
}

static enum load_device classify(const char *path, const char *nodes)
{
	const char *name = path ? strrchr(path, '/') : NULL;
	if (!name)
		return LOAD_DEVICE_UNKNOWN;
	char item[64];
	snprintf(item, sizeof(item), ",%s,", name + 1);
	return strstr(nodes, item) ? LOAD_DEVICE_WANTED : LOAD_DEVICE_OTHER;
}

/* A device that is not tried is not woken either. */
static bool try_devices(struct load_context *self, const char *nodes, enum load_device kind)
{
	PFNEGLQUERYDEVICESEXTPROC query_devices =
		(PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
	PFNEGLQUERYDEVICESTRINGEXTPROC query_string =
		(PFNEGLQUERYDEVICESTRINGEXTPROC)eglGetProcAddress("eglQueryDeviceStringEXT");
	EGLDeviceEXT devices[MAX_DEVICES];
	EGLint count = 0;
	if (!query_devices || !query_string || !query_devices(MAX_DEVICES, devices, &count))
		return false;

	for (EGLint i = 0; i < count; i++) {
		const char *extensions = query_string(devices[i], EGL_EXTENSIONS);
		if (extensions && strstr(extensions, "EGL_MESA_device_software"))
			continue;
		if (classify(query_string(devices[i], EGL_DRM_DEVICE_FILE_EXT), nodes) == kind &&
		    make_current(self, get_display(EGL_PLATFORM_DEVICE_EXT, devices[i]), kind))
			return true;
	}
	return false;
}

/* eglGetProcAddress may give a function that the driver lacks, so its list is asked first. */
static bool has_extension(const char *name)
{
	const char *extensions = eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
	return extensions && strstr(extensions, name);
}

bool load_context_init(struct load_context *self, const char *nodes)
{
	if (has_extension("EGL_EXT_platform_device") &&
	    (try_devices(self, nodes, LOAD_DEVICE_WANTED) ||
	     try_devices(self, nodes, LOAD_DEVICE_UNKNOWN) ||
	     try_devices(self, nodes, LOAD_DEVICE_OTHER)))
		return true;
	return (has_extension("EGL_MESA_platform_surfaceless") &&
		make_current(self, get_display(EGL_PLATFORM_SURFACELESS_MESA, NULL),
			     LOAD_DEVICE_UNKNOWN)) ||
	       make_current(self, eglGetDisplay(EGL_DEFAULT_DISPLAY), LOAD_DEVICE_UNKNOWN);
}

void load_context_finish(struct load_context *self)
{
	eglMakeCurrent(self->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
	eglDestroyContext(self->display, self->context);
	eglDestroySurface(self->display, self->surface);
}
