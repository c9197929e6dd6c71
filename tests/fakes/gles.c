/*
 * EGL and GLES on a fake GPU. It works out what each draw holds from the vertices, the shaders'
 * text and the state that it was given, takes a fitting time over it, and makes that a job of the
 * fake Adreno or Mali. It knows nothing of gputap's scenes. fake_gles.py sets it up.
 */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES2/gl2.h>
#include <GLES2/gl2ext.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/support/fake_device.h"
#include "tests/support/fake_job.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name) */

#define MAX_OBJECTS 256
#define CACHE_BYTES (1 << 20)
#define BYTES_PER_TEXEL 4

/* In the order of fake_gles.QUANTITIES. Those that end in _SECONDS are how long a unit worked. */
enum quantity {
	VERTICES,
	VISIBLE,
	CULLED,
	VERTEX_BYTES,
	FRAGMENTS,
	PIXELS,
	SAMPLES,
	TEXTURE_BYTES,
	WRITTEN_BYTES,
	OPERATIONS,
	VERTEX_SECONDS,
	FRAGMENT_SECONDS,
	ARITHMETIC_SECONDS,
	TEXTURE_SECONDS,
	QUANTITY_COUNT,
};

/* Each kind of object uses some of these. */
static struct object {
	int samples, multiplications;
	double texels;
	struct triangle {
		double area,
			diagonal; /* as shares of the viewport's area and side, summed so far */
		double facing_area, facing_diagonal, facing;
	} * sums;
	GLuint attached;
	uint64_t time_ns;
} objects[MAX_OBJECTS];

static GLuint object_count, program, buffer, texture, framebuffer;
static double side, work[QUANTITY_COUNT];
static bool culls, blends, has_changed;
static GLuint early_query, late_query; /* ahead of the work in hand, and behind it */
static int64_t early_query_ns;
static intptr_t device; /* counted from 1 */

static char *device_setting(const char *name, intptr_t number)
{
	char variable[64];
	format_into(variable, sizeof(variable), "FAKE_GLES_%s_%d", name, (int)number);
	return getenv(variable);
}

static EGLBoolean query_devices(EGLint most, EGLDeviceEXT *devices, EGLint *count)
{
	for (*count = 0; *count < most && device_setting("NODE", *count + 1); ++*count)
		devices[*count] = (EGLDeviceEXT)(intptr_t)(*count + 1);
	return EGL_TRUE;
}

static const char *query_device_string(EGLDeviceEXT queried, EGLint name)
{
	return name == EGL_DRM_DEVICE_FILE_EXT ? device_setting("NODE", (intptr_t)queried)
					       : "EGL_EXT_device_drm";
}

static EGLDisplay get_platform_display(EGLenum platform, void *native, const EGLint *attributes)
{
	return native;
}

EGLDisplay eglGetDisplay(EGLNativeDisplayType native)
{
	return (EGLDisplay)1;
}

const char *eglQueryString(EGLDisplay display, EGLint name)
{
	return device_setting("NODE", 1) ? "EGL_EXT_platform_device" : NULL;
}

EGLBoolean eglInitialize(EGLDisplay display, EGLint *major, EGLint *minor)
{
	device = (intptr_t)display;
	return device_setting("RENDERER", device) != NULL;
}

EGLBoolean eglChooseConfig(EGLDisplay display, const EGLint *wishes, EGLConfig *configs,
			   EGLint most, EGLint *count)
{
	*configs = display;
	*count = 1;
	return EGL_TRUE;
}

const GLubyte *glGetString(GLenum name)
{
	return (const GLubyte *)(name == GL_RENDERER  ? device_setting("RENDERER", device)
				 : name == GL_VERSION ? "OpenGL ES 2.0 fake"
						      : "GL_EXT_disjoint_timer_query");
}

static GLuint new_object(void)
{
	if (++object_count == MAX_OBJECTS)
		abort();
	return object_count;
}

static void new_objects(GLsizei count, GLuint *names)
{
	for (GLsizei i = 0; i < count; i++)
		names[i] = new_object();
}

static int count_of(const char *text, const char *part)
{
	int count = 0;
	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

void glShaderSource(GLuint shader, GLsizei count, const GLchar *const *text, const GLint *lengths)
{
	objects[shader].samples = count_of(*text, "texture2D(");
	objects[shader].multiplications = count_of(*text, " * ");
}

void glAttachShader(GLuint to, GLuint shader)
{
	objects[to].samples += objects[shader].samples;
	objects[to].multiplications += objects[shader].multiplications;
}

/* Vertices are taken to be four floats, of which the first two are the position. */
void glBufferData(GLenum target, GLsizeiptr size, const void *data, GLenum usage)
{
	const float(*corners)[3][4] = data;
	size_t count = (size_t)size / sizeof(*corners);
	struct triangle *sums = objects[buffer].sums = xcalloc(count + 1, sizeof(*sums));
	for (size_t i = 0; i < count; i++) {
		const float *a = corners[i][0], *b = corners[i][1], *c = corners[i][2];
		double area = ((b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])) / 8;
		double diagonal = sqrt(2 * fabs(area)), faces = area > 0;
		sums[i + 1] =
			(struct triangle){ sums[i].area + fabs(area), sums[i].diagonal + diagonal,
					   sums[i].facing_area + faces * area,
					   sums[i].facing_diagonal + faces * diagonal,
					   sums[i].facing + faces };
	}
}

void glTexImage2D(GLenum target, GLint level, GLint inner_format, GLsizei width, GLsizei height,
		  GLint border, GLenum format, GLenum type, const void *texels)
{
	objects[texture].texels = (double)width * height;
}

GLenum glGetError(void)
{
	bool is_too_large = objects[texture].texels * BYTES_PER_TEXEL >
			    (double)fake_setting("FAKE_GLES_MEMORY", INT64_MAX);
	return is_too_large ? GL_OUT_OF_MEMORY : GL_NO_ERROR;
}

static void set_state(GLenum state, bool is_on)
{
	*(state == GL_CULL_FACE ? &culls : &blends) = is_on;
}

void glUniform1f(GLint location, GLfloat value)
{
	static GLfloat before;
	has_changed = value != before;
	before = value;
}

/* As Mali does, it writes no tile that is as it was. */
void glClear(GLbitfield mask)
{
	work[PIXELS] += objects[objects[framebuffer].attached].texels;
	work[WRITTEN_BYTES] = has_changed * work[PIXELS] * BYTES_PER_TEXEL;
}

void glDrawArrays(GLenum mode, GLint first, GLsizei count)
{
	const struct object *shaders = &objects[program];
	struct triangle drawn = objects[buffer].sums[count / 3];
	double triangles = count / 3.0, visible = culls ? drawn.facing : triangles;
	double area = (culls ? drawn.facing_area : drawn.area) * side * side;
	/* Each quad on a slanting edge is shaded whole. Covered layers are not shaded. */
	double fragments = area + (culls ? drawn.facing_diagonal : drawn.diagonal) * side;
	if (!blends && area > side * side)
		fragments *= side * side / area;
	double samples = fragments * shaders->samples;
	double texture_bytes = BYTES_PER_TEXEL * MIN(samples, objects[texture].texels);
	double operations = 4 * fragments * (shaders->multiplications + shaders->samples);

	work[VERTICES] += count;
	work[VISIBLE] += visible;
	work[CULLED] += triangles - visible;
	work[VERTEX_BYTES] += 16.0 * count > CACHE_BYTES ? 16.0 * count : 0;
	work[FRAGMENTS] += fragments;
	work[SAMPLES] += samples;
	work[TEXTURE_BYTES] += texture_bytes > CACHE_BYTES ? texture_bytes : 0;
	work[OPERATIONS] += operations;
	work[VERTEX_SECONDS] += count / 200e6;
	work[ARITHMETIC_SECONDS] += operations / 500e9;
	work[TEXTURE_SECONDS] += samples / 8e9;
	work[FRAGMENT_SECONDS] += 1.1 * fmax(fmax(fragments / 4e9, texture_bytes / 12e9),
					     fmax(operations / 500e9, samples / 8e9));
}

static FILE *open_in_tree(const char *name, const char *mode)
{
	char path[PATH_MAX];
	format_into(path, sizeof(path), "%s/%s", getenv("FAKE_ROOT"), name);
	return fopen(path, mode);
}

/* Each line of the file is a block, an index, a quantity, and what one of that counts for. */
static void count_work(int64_t begin_ns, int64_t end_ns)
{
	struct fake_job job = { .begin_ns = begin_ns, .end_ns = end_ns };
	FILE *file = open_in_tree("wiring.txt", "re");
	for (char line[128]; fgets(line, sizeof(line), file);) {
		struct fake_job_counter *counter = &job.counters[job.count++];
		char *at = line;
		counter->block = (unsigned)strtoul(at, &at, 10);
		counter->index = (unsigned)strtoul(at, &at, 10);
		counter->adds = work[strtoul(at, &at, 10)];
		counter->adds *= strtod(at, &at);
	}
	fclose(file);
	fake_job_submit(&job);
}

/* The fake Adreno keeps its busy time, and its sleep, by a list of changes of load. */
static void keep_adreno_busy(int64_t begin_ns, int64_t end_ns)
{
	const struct {
		int64_t time_ns, percent, scene;
		double speed;
	} changes[] = { { begin_ns, 100, 0, 1 }, { end_ns, 0, 0, 1 } };
	FILE *file = open_in_tree("loads", "abe");
	fwrite(changes, sizeof(changes), 1, file);
	fclose(file);
	*fake_cell("load_changes") += 2;
}

void glFinish(void)
{
	for (int i = VERTEX_SECONDS; i<QUANTITY_COUNT && * fake_cell("mali_open_files")> 1; i++)
		work[i] *= 1 + (double)fake_setting("FAKE_GLES_READER_COST_PERCENT", 0) / 100;
	double seconds = work[VERTEX_SECONDS] + work[FRAGMENT_SECONDS];
	int64_t begin_ns = clock_now_ns(), end_ns = begin_ns + (int64_t)(seconds * 1e9) + 1;
	if (device == fake_setting("FAKE_GLES_WIRED_DEVICE", 1)) {
		count_work(begin_ns, end_ns);
		int64_t busy_ns =
			(end_ns - begin_ns) * fake_setting("FAKE_GLES_BUSY_PERCENT", 0) / 100;
		if (busy_ns)
			keep_adreno_busy(begin_ns, begin_ns + busy_ns);
	}
	memset(work, 0, sizeof(work));
	struct timespec end = timespec_from_ns(end_ns);
	clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &end, NULL);

	/* The timer runs until this thread wakes, so a loaded machine does not make it look slow.
	 */
	int64_t timed_ns = clock_now_ns() - early_query_ns;
	int64_t told_ns = timed_ns * fake_setting("FAKE_GLES_TIMER_PERCENT", 100) / 100;
	objects[early_query].time_ns = (uint64_t)early_query_ns;
	objects[late_query].time_ns = (uint64_t)(early_query_ns + told_ns);
	early_query = late_query = 0;
}

static void query_counter(GLuint query, GLenum target)
{
	objects[query].time_ns = 0;
	if (work[VERTICES] > 0) {
		late_query = query;
	} else {
		early_query = query;
		early_query_ns = clock_now_ns();
	}
}

static void get_counter_bits(GLenum target, GLenum name, GLint *bits)
{
	*bits = 64;
}

static void get_availability(GLuint query, GLenum name, GLuint *is_ready)
{
	*is_ready = objects[query].time_ns != 0;
}

static void get_result(GLuint query, GLenum name, GLuint64 *value)
{
	*value = objects[query].time_ns;
}

static void do_nothing(void)
{
}

__eglMustCastToProperFunctionPointerType eglGetProcAddress(const char *name)
{
	static const struct {
		const char *name;
		void *function;
	} functions[] = {
		{ "eglQueryDevicesEXT", query_devices },
		{ "eglQueryDeviceStringEXT", query_device_string },
		{ "eglGetPlatformDisplayEXT", get_platform_display },
		{ "glGetString", glGetString },
		{ "glGenQueriesEXT", new_objects },
		{ "glQueryCounterEXT", query_counter },
		{ "glGetQueryivEXT", get_counter_bits },
		{ "glGetQueryObjectuivEXT", get_availability },
		{ "glGetQueryObjectui64vEXT", get_result },
	};
	for (size_t i = 0; i < ARRAY_LEN(functions); i++) {
		if (strcmp(name, functions[i].name) == 0)
			return (__eglMustCastToProperFunctionPointerType)functions[i].function;
	}
	return do_nothing;
}

/* clang-format off */
EGLSurface eglCreatePbufferSurface(EGLDisplay d, EGLConfig c, const EGLint *a) { return d; }
EGLContext eglCreateContext(EGLDisplay d, EGLConfig c, EGLContext s, const EGLint *a) { return d; }
EGLBoolean eglMakeCurrent(EGLDisplay d, EGLSurface w, EGLSurface r, EGLContext c) { return EGL_TRUE; }
EGLBoolean eglDestroyContext(EGLDisplay d, EGLContext c) { return EGL_TRUE; }
EGLBoolean eglDestroySurface(EGLDisplay d, EGLSurface s) { return EGL_TRUE; }
GLuint glCreateShader(GLenum type) { return new_object(); }
GLuint glCreateProgram(void) { return new_object(); }
void glGenBuffers(GLsizei count, GLuint *names) { new_objects(count, names); }
void glGenTextures(GLsizei count, GLuint *names) { new_objects(count, names); }
void glGenFramebuffers(GLsizei count, GLuint *names) { new_objects(count, names); }
void glUseProgram(GLuint name) { program = name; }
void glBindBuffer(GLenum target, GLuint name) { buffer = name; }
void glBindTexture(GLenum target, GLuint name) { texture = name; }
void glBindFramebuffer(GLenum target, GLuint name) { framebuffer = name; }
void glFramebufferTexture2D(GLenum t, GLenum a, GLenum k, GLuint name, GLint l) { objects[framebuffer].attached = name; }
GLenum glCheckFramebufferStatus(GLenum target) { return GL_FRAMEBUFFER_COMPLETE; }
void glViewport(GLint x, GLint y, GLsizei width, GLsizei height) { side = width; }
void glEnable(GLenum state) { set_state(state, true); }
void glDisable(GLenum state) { set_state(state, false); }
void glGetProgramiv(GLuint name, GLenum what, GLint *value) { *value = 1; }
GLint glGetUniformLocation(GLuint name, const GLchar *uniform) { return 0; }
void glCompileShader(GLuint name) {}
void glLinkProgram(GLuint name) {}
void glBindAttribLocation(GLuint name, GLuint index, const GLchar *attribute) {}
void glTexParameteri(GLenum target, GLenum name, GLint value) {}
void glVertexAttribPointer(GLuint i, GLint n, GLenum t, GLboolean b, GLsizei s, const void *p) {}
void glEnableVertexAttribArray(GLuint index) {}
void glBlendFunc(GLenum source, GLenum destination) {}
/* clang-format on */
/* NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name) */
