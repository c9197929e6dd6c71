/*
 * The calls in which an app waits for shaders. A driver that compiles on threads of its own makes
 * the app wait when it asks for the result, so those questions are timed too.
 */
#include "probes/app/gl/layer/hooks.h"

#define PLAIN_HOOKS(X) \
	X(glCompileShader, 1, GLuint) \
	X(glCompileShaderARB, 1, GLuint) \
	X(glGetObjectParameterivARB, 3, GLuint, GLenum, GLint *) \
	X(glGetProgramiv, 3, GLuint, GLenum, GLint *) \
	X(glGetShaderiv, 3, GLuint, GLenum, GLint *) \
	X(glLinkProgram, 1, GLuint) \
	X(glLinkProgramARB, 1, GLuint) \
	X(glProgramBinary, 4, GLuint, GLenum, const void *, GLsizei) \
	X(glProgramBinaryOES, 4, GLuint, GLenum, const void *, GLint) \
	X(glProgramStringARB, 4, GLenum, GLenum, GLsizei, const void *) \
	X(glSpecializeShader, 5, GLuint, const GLchar *, GLuint, const GLuint *, const GLuint *)

#define CREATING_HOOKS(X) X(glCreateShaderProgramv) X(glCreateShaderProgramvEXT)
#define COMPILE_HOOKS(X) PLAIN_HOOKS(X) CREATING_HOOKS(X)

#define DEFINE_PLAIN_HOOK(name, ...) \
	static void hook_##name(PARAMETERS(__VA_ARGS__)) \
	{ \
		int64_t begin_ns = frames_before_compile(); \
		NEXT(name)(ARGUMENTS(__VA_ARGS__)); \
		frames_after_compile(begin_ns); \
	}

#define DEFINE_CREATING_HOOK(name) \
	static GLuint hook_##name(GLenum type, GLsizei count, const GLchar *const *sources) \
	{ \
		int64_t begin_ns = frames_before_compile(); \
		GLuint program = NEXT(name)(type, count, sources); \
		frames_after_compile(begin_ns); \
		return program; \
	}

COMPILE_HOOKS(HOOK_NEXT)
PLAIN_HOOKS(DEFINE_PLAIN_HOOK)
CREATING_HOOKS(DEFINE_CREATING_HOOK)
COMPILE_HOOKS(HOOK_EXPORT)
const struct gl_hook HOOK_TABLE(compile)[] = { COMPILE_HOOKS(HOOK_ENTRY){ 0 } };
