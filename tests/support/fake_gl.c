#include "tests/support/fake_gl.h"

#include <EGL/egl.h>
#include <GLES3/gl3.h>

#include <GLES2/gl2ext.h>
#include <err.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"

#define QUERY_BUFFER_BINDING 0x9193

struct fake_gl fake_gl;

static struct {
	struct query {
		bool is_named;
		GLenum target; /* 0 until it is first used */
		uint64_t value;
		unsigned issued_in_frame;
		unsigned polled_in_frame;
	} queries[4096];
	GLuint active;
	unsigned frame;
	unsigned polled;
} state;

void fake_gl_reset(void)
{
	memset(&state, 0, sizeof(state));
	state.frame = 1;
	fake_gl = (struct fake_gl){
		.version = "OpenGL ES 3.2",
		.renderer = "Fake",
		.extension = "GL_EXT_disjoint_timer_query",
		.timestamp_bits = 64,
		.elapsed_bits = 64,
		.clock = 1000000,
		.draw_ns = 500,
	};
}

/* Counts a call, and returns whether it may go ahead. */
static bool is_allowed(bool is_valid)
{
	fake_gl.calls++;
	if (!fake_gl.error && (fake_gl.is_lost || !is_valid))
		fake_gl.error = fake_gl.is_lost ? GL_CONTEXT_LOST_KHR : GL_INVALID_OPERATION;
	return is_valid && !fake_gl.is_lost;
}

static bool is_es(void)
{
	return strstr(fake_gl.version, "ES") != NULL;
}

static uint64_t cut_to_bits(uint64_t value, int bits)
{
	return bits == 64 ? value : value & ((UINT64_C(1) << bits) - 1);
}

static const GLubyte *get_string(GLenum what)
{
	if (what == GL_EXTENSIONS && !is_es())
		fake_gl.error = GL_INVALID_ENUM; /* as in a core profile */
	const char *text = what == GL_VERSION    ? fake_gl.version
			   : what == GL_RENDERER ? fake_gl.renderer
						 : fake_gl.extension;
	return fake_gl.is_lost ? NULL : (const GLubyte *)text;
}

static const GLubyte *get_string_at(GLenum what, GLuint index)
{
	(void)what, (void)index;
	return (const GLubyte *)fake_gl.extension;
}

static void get_integer(GLenum what, GLint *value)
{
	if (what == GL_NUM_EXTENSIONS) {
		*value = 1;
	} else if (what == QUERY_BUFFER_BINDING && !is_es()) {
		*value = (GLint)fake_gl.query_buffer;
	} else if (is_allowed(what == GL_GPU_DISJOINT_EXT && is_es())) {
		*value = fake_gl.is_disjoint;
		fake_gl.is_disjoint = false;
	}
}

static void get_integer64(GLenum what, GLint64 *value)
{
	fake_gl.clock_readings++;
	if (fake_gl.wait_us)
		usleep(fake_gl.wait_us);
	if (is_allowed(what == GL_TIMESTAMP_EXT))
		*value = (GLint64)cut_to_bits(fake_gl.clock, fake_gl.timestamp_bits);
}

static void bind_buffer(GLenum target, GLuint buffer)
{
	(void)target;
	fake_gl.query_buffer = buffer;
}

static void take_name(GLuint name)
{
	fake_gl.live_queries += !state.queries[name].is_named;
	state.queries[name].is_named = true;
}

static void gen_queries(GLsizei count, GLuint *names)
{
	if (!is_allowed(true))
		return;
	for (GLuint name = 1; count > 0; name++) {
		if (state.queries[name].is_named)
			continue;
		take_name(name);
		*names++ = name;
		count--;
	}
}

static void delete_queries(GLsizei count, const GLuint *names)
{
	for (GLsizei i = 0; i < count && is_allowed(true); i++) {
		fake_gl.live_queries -= state.queries[names[i]].is_named;
		state.queries[names[i]] = (struct query){ 0 };
	}
}

static GLboolean is_query(GLuint name)
{
	return state.queries[name].target != 0;
}

/* As the extension allows, a name need not come from glGenQueries. */
static bool issue(GLuint name, GLenum target, bool is_valid)
{
	struct query *query = &state.queries[name];
	if (!is_allowed(is_valid && name != state.active &&
			(!query->target || query->target == target)))
		return false;
	take_name(name);
	query->target = target;
	query->value = fake_gl.clock;
	query->issued_in_frame = state.frame;
	return true;
}

static void query_counter(GLuint name, GLenum target)
{
	fake_gl.stamps++;
	issue(name, target, target == GL_TIMESTAMP_EXT);
}

static void begin_query(GLenum target, GLuint name)
{
	if (issue(name, target, target == GL_TIME_ELAPSED_EXT && !state.active))
		state.active = name;
}

static void end_query(GLenum target)
{
	if (!is_allowed(target == GL_TIME_ELAPSED_EXT && state.active))
		return;
	struct query *query = &state.queries[state.active];
	query->value = fake_gl.clock - query->value;
	query->issued_in_frame = state.frame;
	state.active = 0;
}

static int bits_of(GLenum target)
{
	return target == GL_TIMESTAMP_EXT ? fake_gl.timestamp_bits : fake_gl.elapsed_bits;
}

static void get_query(GLenum target, GLenum what, GLint *value)
{
	if (is_allowed(true))
		*value = what == GL_CURRENT_QUERY_EXT ? (GLint)state.active : bits_of(target);
}

static const struct query *poll_query(GLuint name)
{
	struct query *query = &state.queries[name];
	state.polled += query->polled_in_frame != state.frame;
	query->polled_in_frame = state.frame;
	fake_gl.most_queries_polled_in_a_frame =
		MAX(fake_gl.most_queries_polled_in_a_frame, state.polled);
	bool is_valid = query->target && name != state.active && !fake_gl.query_buffer;
	return is_allowed(is_valid) ? query : NULL;
}

static bool is_ready(const struct query *query)
{
	return state.frame - query->issued_in_frame >= fake_gl.latency_frames;
}

static void get_availability(GLuint name, GLenum what, GLuint *value)
{
	(void)what;
	const struct query *query = poll_query(name);
	/* A lost context says yes, so that apps do not wait for ever. */
	if (query || fake_gl.is_lost)
		*value = !query || is_ready(query);
}

static void get_result(GLuint name, GLenum what, GLuint64 *value)
{
	(void)what;
	const struct query *query = poll_query(name);
	if (query && !is_ready(query))
		errx(1, "made to wait for query %u", name);
	if (query)
		*value = cut_to_bits(query->value, bits_of(query->target));
}

void fake_gl_draw(void)
{
	fake_gl.clock += fake_gl.draw_ns;
}

void fake_gl_swap(void)
{
	state.frame++;
	state.polled = 0;
}

static void clear(GLbitfield mask)
{
	(void)mask;
	fake_gl_draw();
}

static void flush(void)
{
}

static GLsync fence_sync(GLenum condition, GLbitfield flags)
{
	(void)condition, (void)flags;
	return NULL;
}

static void link_program(GLuint program)
{
	(void)program;
	usleep(fake_gl.wait_us);
}

static EGLBoolean swap_buffers(EGLDisplay display, EGLSurface surface)
{
	(void)display, (void)surface;
	fake_gl_swap();
	return !fake_gl.is_lost;
}

static EGLBoolean make_current(EGLDisplay display, EGLSurface draw, EGLSurface read,
			       EGLContext context)
{
	(void)display, (void)draw, (void)read, (void)context;
	return EGL_TRUE;
}

static EGLBoolean destroy_context(EGLDisplay display, EGLContext context)
{
	(void)display, (void)context;
	return EGL_TRUE;
}

gputap_gl_function fake_gl_load(const char *name)
{
	static const struct {
		const char *name;
		void *function;
	} functions[] = {
		{ "eglDestroyContext", destroy_context },
		{ "eglDestroySurface", destroy_context },
		{ "eglMakeCurrent", make_current },
		{ "eglSwapBuffers", swap_buffers },
		{ "glBeginQuery", begin_query },
		{ "glBindBuffer", bind_buffer },
		{ "glClear", clear },
		{ "glDeleteQueries", delete_queries },
		{ "glEndQuery", end_query },
		{ "glFenceSync", fence_sync },
		{ "glFlush", flush },
		{ "glGenQueries", gen_queries },
		{ "glGetInteger64v", get_integer64 },
		{ "glGetIntegerv", get_integer },
		{ "glGetQueryObjectui64v", get_result },
		{ "glGetQueryObjectuiv", get_availability },
		{ "glGetQueryiv", get_query },
		{ "glGetString", get_string },
		{ "glGetStringi", get_string_at },
		{ "glIsQuery", is_query },
		{ "glLinkProgram", link_program },
		{ "glQueryCounter", query_counter },
	};
	for (size_t i = 0; i < ARRAY_LEN(functions); i++) {
		size_t length = strlen(functions[i].name);
		if (strncmp(name, functions[i].name, length) == 0 &&
		    (!name[length] || strcmp(name + length, "EXT") == 0))
			return (gputap_gl_function)functions[i].function;
	}
	return NULL;
}
