/* The calls through which an app could notice the layer's queries. */
#include "probes/app/gl/layer/hooks.h"

/* The app is about to use a query name, which the layer gives up if it holds it. */
static void yield_query_name(GLuint name)
{
	KEEP_ERRNO;
	struct gl_timer *timer = frames_current_timer();
	if (timer && timer_owns_query(timer, name))
		timer_release_queries(timer, NO_GPU_NAME_TAKEN);
}

/* The app is about to do what an elapsed-time query of the layer's would disturb. */
static void yield_elapsed_query(void)
{
	KEEP_ERRNO;
	struct gl_timer *timer = frames_current_timer();
	if (!timer || timer->driver.no_gpu != NO_GPU_NONE || timer->driver.has_timestamps)
		return;
	timer_release_queries(timer, NO_GPU_QUERY_IN_USE);
	timer->driver.no_gpu = NO_GPU_QUERY_IN_USE;
}

/* The app has read the disjoint flag. Returns whether the layer had cleared it before. */
static bool share_disjoint_flag(bool is_set)
{
	struct gl_timer *timer = frames_current_timer();
	if (!timer || !timer->driver.has_disjoint_flag)
		return false;
	if (is_set)
		driver_count_disjoint();
	bool was_taken = timer->driver.took_disjoint_flag;
	timer->driver.took_disjoint_flag = false;
	return was_taken;
}

static void before_end(GLenum target)
{
	if (target == GL_TIME_ELAPSED_EXT)
		yield_elapsed_query();
}

static void before_begin(GLenum target, GLuint name)
{
	before_end(target);
	yield_query_name(name);
}

static void before_begin_indexed(GLenum target, GLuint index, GLuint name)
{
	(void)index;
	before_begin(target, name);
}

static void before_get(GLenum target, GLenum what, const GLint *value)
{
	(void)value;
	if (what == GL_CURRENT_QUERY_EXT)
		before_end(target);
}

static void before_delete(GLsizei count, const GLuint *names)
{
	for (GLsizei i = 0; names && i < count; i++)
		yield_query_name(names[i]);
}

#define BEFORE_USE(name, ...) yield_query_name(name)

/* Drawing to several views at once is an error while an elapsed-time query is active. */
#define BEFORE_MULTIVIEW(...) yield_elapsed_query()

#define YIELDING_HOOKS(X) \
	X(glBeginQuery, before_begin, 2, GLenum, GLuint) \
	X(glBeginQueryARB, before_begin, 2, GLenum, GLuint) \
	X(glBeginQueryEXT, before_begin, 2, GLenum, GLuint) \
	X(glBeginQueryIndexed, before_begin_indexed, 3, GLenum, GLuint, GLuint) \
	X(glEndQuery, before_end, 1, GLenum) \
	X(glEndQueryARB, before_end, 1, GLenum) \
	X(glEndQueryEXT, before_end, 1, GLenum) \
	X(glGetQueryiv, before_get, 3, GLenum, GLenum, GLint *) \
	X(glGetQueryivARB, before_get, 3, GLenum, GLenum, GLint *) \
	X(glGetQueryivEXT, before_get, 3, GLenum, GLenum, GLint *) \
	X(glDeleteQueries, before_delete, 2, GLsizei, const GLuint *) \
	X(glDeleteQueriesARB, before_delete, 2, GLsizei, const GLuint *) \
	X(glDeleteQueriesEXT, before_delete, 2, GLsizei, const GLuint *) \
	X(glGetQueryBufferObjecti64v, BEFORE_USE, 4, GLuint, GLuint, GLenum, GLintptr) \
	X(glGetQueryBufferObjectiv, BEFORE_USE, 4, GLuint, GLuint, GLenum, GLintptr) \
	X(glGetQueryBufferObjectui64v, BEFORE_USE, 4, GLuint, GLuint, GLenum, GLintptr) \
	X(glGetQueryBufferObjectuiv, BEFORE_USE, 4, GLuint, GLuint, GLenum, GLintptr) \
	X(glGetQueryObjecti64v, BEFORE_USE, 3, GLuint, GLenum, GLint64 *) \
	X(glGetQueryObjecti64vEXT, BEFORE_USE, 3, GLuint, GLenum, GLint64 *) \
	X(glGetQueryObjectiv, BEFORE_USE, 3, GLuint, GLenum, GLint *) \
	X(glGetQueryObjectivARB, BEFORE_USE, 3, GLuint, GLenum, GLint *) \
	X(glGetQueryObjectivEXT, BEFORE_USE, 3, GLuint, GLenum, GLint *) \
	X(glGetQueryObjectui64v, BEFORE_USE, 3, GLuint, GLenum, GLuint64 *) \
	X(glGetQueryObjectui64vEXT, BEFORE_USE, 3, GLuint, GLenum, GLuint64 *) \
	X(glGetQueryObjectuiv, BEFORE_USE, 3, GLuint, GLenum, GLuint *) \
	X(glGetQueryObjectuivARB, BEFORE_USE, 3, GLuint, GLenum, GLuint *) \
	X(glGetQueryObjectuivEXT, BEFORE_USE, 3, GLuint, GLenum, GLuint *) \
	X(glQueryCounter, BEFORE_USE, 2, GLuint, GLenum) \
	X(glQueryCounterEXT, BEFORE_USE, 2, GLuint, GLenum) \
	X(glFramebufferTextureMultisampleMultiviewOVR, BEFORE_MULTIVIEW, 7, GLenum, GLenum, \
	  GLuint, GLint, GLsizei, GLint, GLsizei) \
	X(glFramebufferTextureMultiviewOVR, BEFORE_MULTIVIEW, 6, GLenum, GLenum, GLuint, GLint, \
	  GLint, GLsizei)

#define DEFINE_YIELDING_HOOK(name, before, ...) \
	static void hook_##name(PARAMETERS(__VA_ARGS__)) \
	{ \
		APPLY(before, ARGUMENTS(__VA_ARGS__)); \
		NEXT(name)(ARGUMENTS(__VA_ARGS__)); \
	}

#define IS_QUERY_HOOKS(X) X(glIsQuery) X(glIsQueryARB) X(glIsQueryEXT)

#define DEFINE_IS_QUERY_HOOK(name) \
	static GLboolean hook_##name(GLuint query) \
	{ \
		yield_query_name(query); \
		return NEXT(name)(query); \
	}

#define GET_HOOKS(X) \
	X(glGetBooleanv, GLboolean *) \
	X(glGetFloatv, GLfloat *) \
	X(glGetIntegerv, GLint *) \
	X(glGetInteger64v, GLint64 *) \
	X(glGetInteger64vEXT, GLint64 *)

#define DEFINE_GET_HOOK(name, pointer) \
	static void hook_##name(GLenum what, pointer value) \
	{ \
		NEXT(name)(what, value); \
		if (what == GL_GPU_DISJOINT_EXT && value && share_disjoint_flag(*value != 0)) \
			*value = 1; \
	}

#define QUERY_HOOKS(X) YIELDING_HOOKS(X) IS_QUERY_HOOKS(X) GET_HOOKS(X)

QUERY_HOOKS(HOOK_NEXT)
YIELDING_HOOKS(DEFINE_YIELDING_HOOK)
IS_QUERY_HOOKS(DEFINE_IS_QUERY_HOOK)
GET_HOOKS(DEFINE_GET_HOOK)
QUERY_HOOKS(HOOK_EXPORT)
const struct gl_hook HOOK_TABLE(query)[] = { QUERY_HOOKS(HOOK_ENTRY){ 0 } };
