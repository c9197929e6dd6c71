#include "probes/app/gl/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

/* Desktop GL only, so not in the GLES headers. */
#define QUERY_BUFFER 0x9192
#define QUERY_BUFFER_BINDING 0x9193

static const struct quirk {
	const char *renderer;
	enum no_gpu no_gpu;
	bool allows_one_poll_a_frame;
	bool draws_on_app_thread;
	bool waits_to_tell_time;
} quirks[] = {
	/* Its results cover a small part of the time that its threads work. */
	{ "llvmpipe", .no_gpu = NO_GPU_FALSE_DURATIONS },
	/* The Pixel 6 Pro's driver crashes when asked about two query objects in one frame. */
	{ "Mali-G78", .allows_one_poll_a_frame = true },
	{ "softpipe", .draws_on_app_thread = true },
	/* Asked for GL_TIMESTAMP, it submits a query and waits for all the work ahead of that. */
	{ "ANGLE", .waits_to_tell_time = true },
};

static atomic_uint disjoint_count;

struct api {
	gputap_gl_loader load;
	PFNGLGETSTRINGPROC GetString;
	bool is_es;
	long version; /* 33 for 3.3 */
};

static bool list_has_word(const char *list, const char *word)
{
	size_t length = strlen(word);
	for (const char *at = list; at && (at = strstr(at, word)); at += length) {
		if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
			return true;
	}
	return false;
}

static bool has_extension(const struct gl_driver *driver, const struct api *api, const char *name)
{
	if (api->is_es || api->version < 30)
		return list_has_word((const char *)api->GetString(GL_EXTENSIONS), name);

	/* In a core profile, asking for the whole list is an error. */
	PFNGLGETSTRINGIPROC GetStringi = (PFNGLGETSTRINGIPROC)api->load("glGetStringi");
	GLint count = 0;
	driver->GetIntegerv(GL_NUM_EXTENSIONS, &count);
	for (GLint i = 0; GetStringi && i < count; i++) {
		if (list_has_word((const char *)GetStringi(GL_EXTENSIONS, (GLuint)i), name))
			return true;
	}
	return false;
}

static gputap_gl_function load_query_function(const struct api *api, const char *name)
{
	char full_name[64];
	snprintf(full_name, sizeof(full_name), "gl%s%s", name, api->is_es ? "EXT" : "");
	return api->load(full_name);
}

static bool load_query_functions(struct gl_driver *driver, const struct api *api)
{
#define LOAD(name) (driver->name = (__typeof__(driver->name))load_query_function(api, #name))
	LOAD(QueryCounter);
	if (driver->waits_to_tell_time)
		driver->GetInteger64v = NULL;
	else if (api->is_es && api->version >= 30)
		driver->GetInteger64v = (PFNGLGETINTEGER64VPROC)api->load("glGetInteger64v");
	else
		LOAD(GetInteger64v);
	return LOAD(GenQueries) && LOAD(DeleteQueries) && LOAD(BeginQuery) && LOAD(EndQuery) &&
	       LOAD(GetQueryiv) && LOAD(GetQueryObjectuiv) && LOAD(GetQueryObjectui64v);
#undef LOAD
}

static bool read_version(struct gl_driver *driver, struct api *api)
{
	const char *text = (const char *)api->GetString(GL_VERSION);
	if (!text)
		return false;
	snprintf(driver->version, sizeof(driver->version), "%s", text);
	api->is_es = strstr(text, "OpenGL ES") == text;
	char *end;
	api->version = 10 * strtol(text + strcspn(text, "0123456789"), &end, 10);
	if (end[0] == '.' && end[1] >= '0' && end[1] <= '9')
		api->version += end[1] - '0';
	return true;
}

/* Several may apply, since ANGLE and zink name the driver under them too. */
static enum no_gpu apply_quirks(struct gl_driver *driver)
{
	for (const struct quirk *quirk = quirks; quirk < quirks + ARRAY_LEN(quirks); quirk++) {
		if (!strstr(driver->renderer, quirk->renderer))
			continue;
		if (quirk->no_gpu != NO_GPU_NONE)
			return quirk->no_gpu;
		driver->allows_one_poll_a_frame |= quirk->allows_one_poll_a_frame;
		driver->draws_on_app_thread |= quirk->draws_on_app_thread;
		driver->waits_to_tell_time |= quirk->waits_to_tell_time;
	}
	return NO_GPU_NONE;
}

static bool choose_counter(struct gl_driver *driver)
{
	GLint bits = 0;
	/* Timestamps come in pairs, so a driver that allows one poll a frame cannot have them. */
	if (driver->QueryCounter && !driver->allows_one_poll_a_frame)
		driver->GetQueryiv(GL_TIMESTAMP_EXT, GL_QUERY_COUNTER_BITS_EXT, &bits);
	driver->has_timestamps = bits > 0;
	if (!driver->has_timestamps)
		driver->GetQueryiv(GL_TIME_ELAPSED_EXT, GL_QUERY_COUNTER_BITS_EXT, &bits);
	if (bits <= 0)
		return false;
	driver->counter_mask = bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
	return true;
}

static enum no_gpu examine(struct gl_driver *driver, gputap_gl_loader load)
{
	struct api api = { .load = load, .GetString = (PFNGLGETSTRINGPROC)load("glGetString") };
	driver->GetIntegerv = (PFNGLGETINTEGERVPROC)load("glGetIntegerv");
	if (!api.GetString || !driver->GetIntegerv || !read_version(driver, &api))
		return NO_GPU_CONTEXT;

	const char *renderer = (const char *)api.GetString(GL_RENDERER);
	snprintf(driver->renderer, sizeof(driver->renderer), "%s", renderer ? renderer : "");
	if (no_gpu_is_requested())
		return NO_GPU_TURNED_OFF;
	enum no_gpu quirk = apply_quirks(driver);
	if (quirk != NO_GPU_NONE)
		return quirk;

	bool has_timers;
	if (api.is_es) {
		has_timers = has_extension(driver, &api, "GL_EXT_disjoint_timer_query");
		driver->has_disjoint_flag = has_timers;
	} else {
		has_timers = api.version >= 33 || has_extension(driver, &api, "GL_ARB_timer_query");
		driver->BindBuffer = (PFNGLBINDBUFFERPROC)load("glBindBuffer");
		driver->has_query_buffers =
			driver->BindBuffer &&
			(api.version >= 44 ||
			 has_extension(driver, &api, "GL_ARB_query_buffer_object"));
	}
	if (!has_timers || !load_query_functions(driver, &api) || !choose_counter(driver))
		return NO_GPU_EXTENSION;
	return NO_GPU_NONE;
}

void driver_init(struct gl_driver *driver, gputap_gl_loader load)
{
	*driver = (struct gl_driver){ 0 };
	driver->no_gpu = examine(driver, load);
}

/* A call that fails leaves its output alone, which shows the failure without glGetError. */
static enum gputap_gl_result read_to_memory(const struct gl_driver *driver, const GLuint *queries,
					    unsigned count, uint64_t *values)
{
	GLuint is_ready = UINT32_MAX;
	driver->GetQueryObjectuiv(queries[count - 1], GL_QUERY_RESULT_AVAILABLE_EXT, &is_ready);
	if (is_ready == UINT32_MAX)
		return GPUTAP_GL_FAILED;
	if (!is_ready)
		return GPUTAP_GL_NOT_YET;

	for (unsigned i = 0; i < count; i++) {
		GLuint64 value = UINT64_MAX;
		driver->GetQueryObjectui64v(queries[i], GL_QUERY_RESULT_EXT, &value);
		if (value == UINT64_MAX)
			return GPUTAP_GL_FAILED;
		values[i] = value;
	}
	return GPUTAP_GL_OK;
}

enum gputap_gl_result driver_read_queries(const struct gl_driver *driver, const GLuint *queries,
					  unsigned count, uint64_t *values)
{
	/* While the app has a query buffer bound, GL takes our pointers for offsets into it. */
	GLint buffer = 0;
	if (driver->has_query_buffers)
		driver->GetIntegerv(QUERY_BUFFER_BINDING, &buffer);
	if (buffer)
		driver->BindBuffer(QUERY_BUFFER, 0);
	enum gputap_gl_result result = read_to_memory(driver, queries, count, values);
	if (buffer)
		driver->BindBuffer(QUERY_BUFFER, (GLuint)buffer);
	return result;
}

uint32_t driver_disjoint_count(void)
{
	return atomic_load_explicit(&disjoint_count, memory_order_relaxed);
}

void driver_count_disjoint(void)
{
	atomic_fetch_add_explicit(&disjoint_count, 1, memory_order_relaxed);
}

void driver_check_disjoint(struct gl_driver *driver)
{
	GLint is_disjoint = 0;
	if (driver->has_disjoint_flag)
		driver->GetIntegerv(GL_GPU_DISJOINT_EXT, &is_disjoint);
	if (is_disjoint) {
		driver->took_disjoint_flag = true;
		driver_count_disjoint();
	}
}
