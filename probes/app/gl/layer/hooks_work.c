/* The calls that give the GPU work. The first in a frame, or after a flush, starts a span. */
#include "probes/app/gl/layer/hooks.h"

#define WORK_HOOKS(X) \
	X(glBegin, 1, GLenum) \
	X(glBlitFramebuffer, 10, GLint, GLint, GLint, GLint, GLint, GLint, GLint, GLint, \
	  GLbitfield, GLenum) \
	X(glBlitFramebufferEXT, 10, GLint, GLint, GLint, GLint, GLint, GLint, GLint, GLint, \
	  GLbitfield, GLenum) \
	X(glBlitNamedFramebuffer, 12, GLuint, GLuint, GLint, GLint, GLint, GLint, GLint, GLint, \
	  GLint, GLint, GLbitfield, GLenum) \
	X(glCallList, 1, GLuint) \
	X(glCallLists, 3, GLsizei, GLenum, const GLvoid *) \
	X(glClear, 1, GLbitfield) \
	X(glClearBufferfi, 4, GLenum, GLint, GLfloat, GLint) \
	X(glClearBufferfv, 3, GLenum, GLint, const GLfloat *) \
	X(glClearBufferiv, 3, GLenum, GLint, const GLint *) \
	X(glClearBufferuiv, 3, GLenum, GLint, const GLuint *) \
	X(glClearNamedFramebufferfi, 5, GLuint, GLenum, GLint, GLfloat, GLint) \
	X(glClearNamedFramebufferfv, 4, GLuint, GLenum, GLint, const GLfloat *) \
	X(glClearNamedFramebufferiv, 4, GLuint, GLenum, GLint, const GLint *) \
	X(glClearNamedFramebufferuiv, 4, GLuint, GLenum, GLint, const GLuint *) \
	X(glCopyTexImage2D, 8, GLenum, GLint, GLenum, GLint, GLint, GLsizei, GLsizei, GLint) \
	X(glCopyTexSubImage2D, 8, GLenum, GLint, GLint, GLint, GLint, GLint, GLsizei, GLsizei) \
	X(glDispatchCompute, 3, GLuint, GLuint, GLuint) \
	X(glDispatchComputeIndirect, 1, GLintptr) \
	X(glDrawArrays, 3, GLenum, GLint, GLsizei) \
	X(glDrawArraysEXT, 3, GLenum, GLint, GLsizei) \
	X(glDrawArraysIndirect, 2, GLenum, const void *) \
	X(glDrawArraysInstanced, 4, GLenum, GLint, GLsizei, GLsizei) \
	X(glDrawArraysInstancedARB, 4, GLenum, GLint, GLsizei, GLsizei) \
	X(glDrawArraysInstancedBaseInstance, 5, GLenum, GLint, GLsizei, GLsizei, GLuint) \
	X(glDrawArraysInstancedEXT, 4, GLenum, GLint, GLsizei, GLsizei) \
	X(glDrawElements, 4, GLenum, GLsizei, GLenum, const void *) \
	X(glDrawElementsBaseVertex, 5, GLenum, GLsizei, GLenum, const void *, GLint) \
	X(glDrawElementsBaseVertexEXT, 5, GLenum, GLsizei, GLenum, const void *, GLint) \
	X(glDrawElementsBaseVertexOES, 5, GLenum, GLsizei, GLenum, const void *, GLint) \
	X(glDrawElementsIndirect, 3, GLenum, GLenum, const void *) \
	X(glDrawElementsInstanced, 5, GLenum, GLsizei, GLenum, const void *, GLsizei) \
	X(glDrawElementsInstancedARB, 5, GLenum, GLsizei, GLenum, const void *, GLsizei) \
	X(glDrawElementsInstancedBaseInstance, 6, GLenum, GLsizei, GLenum, const void *, GLsizei, \
	  GLuint) \
	X(glDrawElementsInstancedBaseVertex, 6, GLenum, GLsizei, GLenum, const void *, GLsizei, \
	  GLint) \
	X(glDrawElementsInstancedBaseVertexBaseInstance, 7, GLenum, GLsizei, GLenum, const void *, \
	  GLsizei, GLint, GLuint) \
	X(glDrawElementsInstancedBaseVertexEXT, 6, GLenum, GLsizei, GLenum, const void *, GLsizei, \
	  GLint) \
	X(glDrawElementsInstancedBaseVertexOES, 6, GLenum, GLsizei, GLenum, const void *, GLsizei, \
	  GLint) \
	X(glDrawElementsInstancedEXT, 5, GLenum, GLsizei, GLenum, const void *, GLsizei) \
	X(glDrawPixels, 5, GLsizei, GLsizei, GLenum, GLenum, const GLvoid *) \
	X(glDrawRangeElements, 6, GLenum, GLuint, GLuint, GLsizei, GLenum, const void *) \
	X(glDrawRangeElementsBaseVertex, 7, GLenum, GLuint, GLuint, GLsizei, GLenum, const void *, \
	  GLint) \
	X(glDrawRangeElementsBaseVertexEXT, 7, GLenum, GLuint, GLuint, GLsizei, GLenum, \
	  const void *, GLint) \
	X(glDrawRangeElementsBaseVertexOES, 7, GLenum, GLuint, GLuint, GLsizei, GLenum, \
	  const void *, GLint) \
	X(glDrawRangeElementsEXT, 6, GLenum, GLuint, GLuint, GLsizei, GLenum, const void *) \
	X(glDrawTransformFeedback, 2, GLenum, GLuint) \
	X(glDrawTransformFeedbackInstanced, 3, GLenum, GLuint, GLsizei) \
	X(glGenerateMipmap, 1, GLenum) \
	X(glMultiDrawArrays, 4, GLenum, const GLint *, const GLsizei *, GLsizei) \
	X(glMultiDrawArraysEXT, 4, GLenum, const GLint *, const GLsizei *, GLsizei) \
	X(glMultiDrawArraysIndirect, 4, GLenum, const void *, GLsizei, GLsizei) \
	X(glMultiDrawArraysIndirectCount, 5, GLenum, const void *, GLintptr, GLsizei, GLsizei) \
	X(glMultiDrawArraysIndirectEXT, 4, GLenum, const void *, GLsizei, GLsizei) \
	X(glMultiDrawElements, 5, GLenum, const GLsizei *, GLenum, const void *const *, GLsizei) \
	X(glMultiDrawElementsBaseVertex, 6, GLenum, const GLsizei *, GLenum, const void *const *, \
	  GLsizei, const GLint *) \
	X(glMultiDrawElementsBaseVertexEXT, 6, GLenum, const GLsizei *, GLenum, \
	  const void *const *, GLsizei, const GLint *) \
	X(glMultiDrawElementsEXT, 5, GLenum, const GLsizei *, GLenum, const void *const *, \
	  GLsizei) \
	X(glMultiDrawElementsIndirect, 5, GLenum, GLenum, const void *, GLsizei, GLsizei) \
	X(glMultiDrawElementsIndirectCount, 6, GLenum, GLenum, const void *, GLintptr, GLsizei, \
	  GLsizei) \
	X(glMultiDrawElementsIndirectEXT, 5, GLenum, GLenum, const void *, GLsizei, GLsizei)

/* In two parts, so that the usual draw saves no registers and ends in a jump. */
#define DEFINE_WORK_HOOK(name, ...) \
	static void hook_##name(PARAMETERS(__VA_ARGS__)); \
	__attribute__((noinline, cold)) static void slow_##name(PARAMETERS(__VA_ARGS__)) \
	{ \
		if (frames_await_work) \
			frames_before_work(); \
		NEXT(name)(ARGUMENTS(__VA_ARGS__)); \
	} \
	static void hook_##name(PARAMETERS(__VA_ARGS__)) \
	{ \
		__typeof__(&hook_##name) next = (__typeof__(next))atomic_load_explicit( \
			&next_##name, memory_order_relaxed); \
		if (!next || frames_await_work) \
			next = slow_##name; \
		next(ARGUMENTS(__VA_ARGS__)); \
	}

WORK_HOOKS(HOOK_NEXT)
WORK_HOOKS(DEFINE_WORK_HOOK)
WORK_HOOKS(HOOK_EXPORT)
const struct gl_hook HOOK_TABLE(work)[] = { WORK_HOOKS(HOOK_ENTRY){ 0 } };
