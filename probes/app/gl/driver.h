/*
 * What one GL context offers for timing, and how to use it without raising a GL error. Nothing in
 * this folder calls glGetError, since the error state is the app's.
 */
#ifndef PROBES_APP_GL_DRIVER_H
#define PROBES_APP_GL_DRIVER_H

#include <stdbool.h>
#include <stdint.h>

#include <GLES3/gl3.h>

#include <GLES2/gl2ext.h>

#include "probes/app/gl/gputap-gl.h"
#include "probes/app/transport/protocol.h"

struct gl_driver {
	char renderer[FRAME_TEXT_SIZE];
	char version[FRAME_TEXT_SIZE];
	enum no_gpu no_gpu;  /* unless this is NO_GPU_NONE, leave the functions alone */
	bool has_timestamps; /* else it has only elapsed-time queries, which cannot nest */
	bool has_disjoint_flag;
	bool has_query_buffers;
	bool allows_one_poll_a_frame;
	bool draws_on_app_thread;
	bool waits_to_tell_time;
	uint64_t counter_mask;

	bool took_disjoint_flag; /* reading clears it, so the layer owes it to the app */

	PFNGLGETINTEGERVPROC GetIntegerv;
	PFNGLGETINTEGER64VPROC GetInteger64v; /* may be NULL */
	PFNGLBINDBUFFERPROC BindBuffer;
	PFNGLGENQUERIESEXTPROC GenQueries;
	PFNGLDELETEQUERIESEXTPROC DeleteQueries;
	PFNGLBEGINQUERYEXTPROC BeginQuery;
	PFNGLENDQUERYEXTPROC EndQuery;
	PFNGLQUERYCOUNTEREXTPROC QueryCounter;
	PFNGLGETQUERYIVEXTPROC GetQueryiv;
	PFNGLGETQUERYOBJECTUIVEXTPROC GetQueryObjectuiv;
	PFNGLGETQUERYOBJECTUI64VEXTPROC GetQueryObjectui64v;
};

/* Examines the current context. */
void driver_init(struct gl_driver *driver, gputap_gl_loader load);

/*
 * Reads `count` queries if the last is ready, and never waits. Returns GPUTAP_GL_OK,
 * GPUTAP_GL_NOT_YET or GPUTAP_GL_FAILED.
 */
enum gputap_gl_result driver_read_queries(const struct gl_driver *driver, const GLuint *queries,
					  unsigned count, uint64_t *values);

/* Reading the disjoint flag clears it, so everyone in the process compares this count instead. */
uint32_t driver_disjoint_count(void);
void driver_count_disjoint(void);
void driver_check_disjoint(struct gl_driver *driver);

#endif
