/* A driver whose calls cost next to nothing, and whose results are always ready. */
#include <EGL/egl.h>
#include <GLES3/gl3.h>
#include <string.h>

#include "base/util.h"

static const GLubyte *get_string(GLenum what)
{
	return (const GLubyte *)(what == GL_VERSION ? "OpenGL ES 3.2"
						    : "GL_EXT_disjoint_timer_query");
}

static void do_nothing(void)
{
}

static void gen_queries(GLsizei count, GLuint *names)
{
	static GLuint last_name;
	for (GLsizei i = 0; i < count; i++)
		names[i] = ++last_name;
}

static void give_64(GLuint object, GLenum what, GLuint *value)
{
	(void)object, (void)what;
	*value = 64;
}

static void give_timestamp(GLuint query, GLenum what, GLuint64 *value)
{
	(void)what;
	*value = query;
}

__eglMustCastToProperFunctionPointerType eglGetProcAddress(const char *procname)
{
	static const struct {
		const char *name;
		void *function;
	} functions[] = {
		{ "glGetString", get_string },
		{ "glGenQueriesEXT", gen_queries },
		{ "glGetQueryivEXT", give_64 },
		{ "glGetQueryObjectuivEXT", give_64 },
		{ "glGetQueryObjectui64vEXT", give_timestamp },
	};
	for (size_t i = 0; i < ARRAY_LEN(functions); i++) {
		if (strcmp(procname, functions[i].name) == 0)
			return (__eglMustCastToProperFunctionPointerType)functions[i].function;
	}
	return do_nothing;
}

EGLBoolean eglMakeCurrent(EGLDisplay dpy, EGLSurface draw, EGLSurface read, EGLContext ctx)
{
	(void)dpy, (void)draw, (void)read, (void)ctx;
	return EGL_TRUE;
}

EGLBoolean eglSwapBuffers(EGLDisplay dpy, EGLSurface surface)
{
	(void)dpy, (void)surface;
	return EGL_TRUE;
}

void glDrawArrays(GLenum mode, GLint first, GLsizei count)
{
	(void)mode, (void)first, (void)count;
}
