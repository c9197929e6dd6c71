/*
 * libgputap-gl: GPU and CPU time of an app's frames and passes, from OpenGL and OpenGL ES timer
 * queries. The app can read the measurements, and a running gputap recording gets them too.
 *
 * A timer belongs to the GL context that was current when it was created, and that context must be
 * current in every call on it. No call waits for the GPU, raises a GL error or changes errno.
 */
#ifndef GPUTAP_GL_H
#define GPUTAP_GL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GPUTAP_GL_DEFAULT_QUERIES 3
#define GPUTAP_GL_MAX_QUERIES 1024

/* A timer keeps this many unread measurements, and then forgets the oldest. */
#define GPUTAP_GL_MAX_MEASUREMENTS 65536

/* eglGetProcAddress, or anything else that finds both core and extension functions. */
typedef void (*gputap_gl_function)(void);
typedef gputap_gl_function (*gputap_gl_loader)(const char *name);

enum gputap_gl_result {
	GPUTAP_GL_OK,
	GPUTAP_GL_BUSY,    /* all queries are in flight, so this pass is skipped */
	GPUTAP_GL_NOT_YET, /* no result is ready */
	GPUTAP_GL_FAILED,  /* a result was discarded, or a write failed */
	GPUTAP_GL_MISUSE,  /* a call out of order, or a NULL timer; nothing was done */
};

struct gputap_gl_measurement {
	int64_t timestamp;
	int64_t gpu_ns; /* -1 where only CPU time can be measured */
	int64_t cpu_ns;
};

/* Counts since the timer was created. */
struct gputap_gl_losses {
	uint64_t skipped;   /* starts that returned GPUTAP_GL_BUSY */
	uint64_t discarded; /* results that were failed, disjoint or impossible */
	uint64_t forgotten; /* measurements that were not read in time */
};

struct gputap_gl_timer;

/*
 * Whether the current context gives true GPU times. If not, timers measure CPU time only, and
 * *reason is set to a static text that says why. `reason` may be NULL.
 */
bool gputap_gl_is_supported(gputap_gl_loader load, const char **reason);

/*
 * In a trace, a timer with a name gives slices of that name, cut to 47 bytes, and one with NULL
 * gives the app's frames. `queries` is how many measurements may be in flight; 0 is the default.
 * Returns NULL if that is above the maximum, or if memory ran out.
 */
struct gputap_gl_timer *gputap_gl_timer_create(gputap_gl_loader load, const char *pass_name,
					       unsigned queries);

/* Accepts NULL. */
void gputap_gl_timer_destroy(struct gputap_gl_timer *timer);

/*
 * Call these around the work. Different timers may nest. Starting twice and stopping first are
 * misuse. After a start that returned GPUTAP_GL_BUSY, stop is optional and returns the same.
 */
enum gputap_gl_result gputap_gl_timer_start(struct gputap_gl_timer *timer);
enum gputap_gl_result gputap_gl_timer_stop(struct gputap_gl_timer *timer);

/*
 * Between start and stop, gives the measurement a timestamp of the caller's choice. Without one
 * it has the time of its start, in nanoseconds on CLOCK_BOOTTIME.
 */
enum gputap_gl_result gputap_gl_timer_set_timestamp(struct gputap_gl_timer *timer,
						    int64_t timestamp);

/*
 * Asks about the oldest measurement in flight: GPUTAP_GL_OK, GPUTAP_GL_NOT_YET or GPUTAP_GL_FAILED.
 * Optional, since start, count, take and dump all collect the results that are ready.
 */
enum gputap_gl_result gputap_gl_timer_poll(struct gputap_gl_timer *timer);

/* The number of completed measurements that have not been taken or dumped. */
size_t gputap_gl_timer_count(struct gputap_gl_timer *timer);

/* Removes the oldest completed measurement. Returns false if there is none. */
bool gputap_gl_timer_take(struct gputap_gl_timer *timer, struct gputap_gl_measurement *measurement);

/*
 * Writes the line "timestamp gpu_duration cpu_duration", then a line for each completed
 * measurement, and clears them. Durations are in nanoseconds, and an unknown one is "nan".
 * If writing fails, the measurements are kept.
 */
enum gputap_gl_result gputap_gl_timer_dump(struct gputap_gl_timer *timer, FILE *file);

struct gputap_gl_losses gputap_gl_timer_losses(const struct gputap_gl_timer *timer);

/*
 * Timers must read GL_GPU_DISJOINT_EXT, which clears it. An app that also has timer queries of its
 * own calls this instead of reading the flag: if the number has changed, the flag was set.
 */
uint32_t gputap_gl_timer_disjoint_count(struct gputap_gl_timer *timer);

#ifdef __cplusplus
}
#endif

#endif
