#include "probes/app/gl/layer/hooks.h"

#include <GL/glx.h>

#define GLX_HOOKS(X) \
	X(glXCreateContext) \
	X(glXCreateNewContext) \
	X(glXCreateContextAttribsARB) \
	X(glXDestroyContext) \
	X(glXDestroyWindow) \
	X(glXMakeCurrent) \
	X(glXMakeContextCurrent) \
	X(glXSwapBuffers)

GLX_HOOKS(HOOK_NEXT)

static GLXContext hook_glXCreateContext(Display *display, XVisualInfo *visual, GLXContext share,
					Bool is_direct)
{
	return context_note_new(NEXT(glXCreateContext)(display, visual, share, is_direct));
}

static GLXContext hook_glXCreateNewContext(Display *display, GLXFBConfig config, int type,
					   GLXContext share, Bool is_direct)
{
	return context_note_new(NEXT(glXCreateNewContext)(display, config, type, share, is_direct));
}

static GLXContext hook_glXCreateContextAttribsARB(Display *display, GLXFBConfig config,
						  GLXContext share, Bool is_direct,
						  const int *attributes)
{
	return context_note_new(
		NEXT(glXCreateContextAttribsARB)(display, config, share, is_direct, attributes));
}

static void hook_glXDestroyContext(Display *display, GLXContext context)
{
	context_forget(context);
	NEXT(glXDestroyContext)(display, context);
}

static void hook_glXDestroyWindow(Display *display, GLXWindow window)
{
	context_forget_surface(window);
	NEXT(glXDestroyWindow)(display, window);
}

static Bool hook_glXMakeCurrent(Display *display, GLXDrawable drawable, GLXContext context)
{
	context_before_switch(context);
	Bool is_done = NEXT(glXMakeCurrent)(display, drawable, context);
	if (is_done)
		context_after_switch(display, context, platform_load_for_glx);
	return is_done;
}

static Bool hook_glXMakeContextCurrent(Display *display, GLXDrawable draw, GLXDrawable read,
				       GLXContext context)
{
	context_before_switch(context);
	Bool is_done = NEXT(glXMakeContextCurrent)(display, draw, read, context);
	if (is_done)
		context_after_switch(display, context, platform_load_for_glx);
	return is_done;
}

static void hook_glXSwapBuffers(Display *display, GLXDrawable drawable)
{
	struct gl_frames *frames = frames_before_swap(drawable);
	NEXT(glXSwapBuffers)(display, drawable);
	frames_after_swap(frames);
}

GLX_HOOKS(HOOK_EXPORT)
const struct gl_hook HOOK_TABLE(glx)[] = { GLX_HOOKS(HOOK_ENTRY){ 0 } };
