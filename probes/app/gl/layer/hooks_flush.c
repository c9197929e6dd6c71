/* The calls that hand the GPU its work before the swap, or wait for that work to be done. */
#include "probes/app/gl/layer/hooks.h"

#define READING_HOOKS(X) \
	X(glGetTexImage, 5, GLenum, GLint, GLenum, GLenum, void *) \
	X(glGetTextureImage, 6, GLuint, GLint, GLenum, GLenum, GLsizei, void *) \
	X(glReadPixels, 7, GLint, GLint, GLsizei, GLsizei, GLenum, GLenum, void *) \
	X(glReadnPixels, 8, GLint, GLint, GLsizei, GLsizei, GLenum, GLenum, GLsizei, void *) \
	X(glReadnPixelsARB, 8, GLint, GLint, GLsizei, GLsizei, GLenum, GLenum, GLsizei, void *) \
	X(glReadnPixelsEXT, 8, GLint, GLint, GLsizei, GLsizei, GLenum, GLenum, GLsizei, void *)

#define FLUSH_HOOKS(X) \
	READING_HOOKS(X) \
	X(glFinish) X(glFlush) X(glFenceSync) X(glClientWaitSync) X(glNewList) X(glEndList)

FLUSH_HOOKS(HOOK_NEXT)

#define DEFINE_READING_HOOK(name, ...) \
	static void hook_##name(PARAMETERS(__VA_ARGS__)) \
	{ \
		bool has_ended_frame = frames_before_finish(); \
		NEXT(name)(ARGUMENTS(__VA_ARGS__)); \
		frames_after_finish(has_ended_frame); \
	}

READING_HOOKS(DEFINE_READING_HOOK)

static void hook_glFinish(void)
{
	bool has_ended_frame = frames_before_finish();
	NEXT(glFinish)();
	frames_after_finish(has_ended_frame);
}

static void hook_glFlush(void)
{
	frames_before_flush();
	NEXT(glFlush)();
}

static GLsync hook_glFenceSync(GLenum condition, GLbitfield flags)
{
	frames_before_fence();
	return NEXT(glFenceSync)(condition, flags);
}

/* A mere poll hands nothing over, and a query there could split a tiling GPU's pass. */
static GLenum hook_glClientWaitSync(GLsync sync, GLbitfield flags, GLuint64 timeout)
{
	if (timeout > 0)
		frames_before_flush();
	return NEXT(glClientWaitSync)(sync, flags, timeout);
}

static void hook_glNewList(GLuint list, GLenum mode)
{
	frames_set_in_list(true);
	NEXT(glNewList)(list, mode);
}

static void hook_glEndList(void)
{
	NEXT(glEndList)();
	frames_set_in_list(false);
}

FLUSH_HOOKS(HOOK_EXPORT)
const struct gl_hook HOOK_TABLE(flush)[] = { FLUSH_HOOKS(HOOK_ENTRY){ 0 } };
