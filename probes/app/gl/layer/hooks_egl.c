#include "probes/app/gl/layer/hooks.h"

#include <EGL/egl.h>

#define EGL_HOOKS(X) \
	X(eglCreateContext) \
	X(eglDestroyContext) \
	X(eglDestroySurface) \
	X(eglTerminate) \
	X(eglMakeCurrent) \
	X(eglReleaseThread) \
	X(eglSwapBuffers) \
	X(eglSwapBuffersWithDamageKHR) \
	X(eglSwapBuffersWithDamageEXT)

EGL_HOOKS(HOOK_NEXT)

static EGLContext hook_eglCreateContext(EGLDisplay display, EGLConfig config, EGLContext share,
					const EGLint *attributes)
{
	return context_note_new(NEXT(eglCreateContext)(display, config, share, attributes));
}

static EGLBoolean hook_eglDestroyContext(EGLDisplay display, EGLContext context)
{
	/* First, since afterwards another thread may be given the same handle. */
	context_forget(context);
	return NEXT(eglDestroyContext)(display, context);
}

static EGLBoolean hook_eglDestroySurface(EGLDisplay display, EGLSurface surface)
{
	context_forget_surface((uintptr_t)surface);
	return NEXT(eglDestroySurface)(display, surface);
}

static EGLBoolean hook_eglTerminate(EGLDisplay display)
{
	context_forget_display(display);
	return NEXT(eglTerminate)(display);
}

static EGLBoolean hook_eglMakeCurrent(EGLDisplay display, EGLSurface draw, EGLSurface read,
				      EGLContext context)
{
	context_before_switch(context);
	EGLBoolean is_done = NEXT(eglMakeCurrent)(display, draw, read, context);
	if (is_done)
		context_after_switch(display, context, platform_load_for_egl);
	return is_done;
}

static EGLBoolean hook_eglReleaseThread(void)
{
	context_before_switch(NULL);
	context_after_switch(NULL, NULL, NULL);
	return NEXT(eglReleaseThread)();
}

static EGLBoolean hook_eglSwapBuffers(EGLDisplay display, EGLSurface surface)
{
	struct gl_frames *frames = frames_before_swap((uintptr_t)surface);
	EGLBoolean is_done = NEXT(eglSwapBuffers)(display, surface);
	frames_after_swap(frames);
	return is_done;
}

#define DEFINE_SWAP_WITH_DAMAGE(name) \
	static EGLBoolean hook_##name(EGLDisplay display, EGLSurface surface, \
				      const EGLint *rectangles, EGLint count) \
	{ \
		struct gl_frames *frames = frames_before_swap((uintptr_t)surface); \
		EGLBoolean is_done = NEXT(name)(display, surface, rectangles, count); \
		frames_after_swap(frames); \
		return is_done; \
	}

DEFINE_SWAP_WITH_DAMAGE(eglSwapBuffersWithDamageKHR)
DEFINE_SWAP_WITH_DAMAGE(eglSwapBuffersWithDamageEXT)

EGL_HOOKS(HOOK_EXPORT)
const struct gl_hook HOOK_TABLE(egl)[] = { EGL_HOOKS(HOOK_ENTRY){ 0 } };
