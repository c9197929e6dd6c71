/* libgputap-gl: checks the order of calls on a timer, and keeps its results for the app. */
#include "probes/app/transport/guest.h"

#pragma GCC visibility push(default)
#include "probes/app/gl/gputap-gl.h"
#pragma GCC visibility pop

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/util.h"
#include "probes/app/gl/timer.h"

#define FIRST_CAPACITY 64

struct gputap_gl_timer {
	struct gl_timer core; /* first, so that its address is ours */
	struct app_stream stream;
	struct gputap_gl_losses losses;

	/* A queue of completed measurements. */
	struct gputap_gl_measurement *rows;
	size_t capacity, oldest, count;
};

static struct gputap_gl_measurement *row_at(const struct gputap_gl_timer *timer, size_t index)
{
	return &timer->rows[(timer->oldest + index) % timer->capacity];
}

static void remove_oldest_row(struct gputap_gl_timer *timer)
{
	timer->oldest = (timer->oldest + 1) % timer->capacity;
	timer->count--;
}

static bool grow_rows(struct gputap_gl_timer *timer)
{
	size_t capacity = MAX(2 * timer->capacity, FIRST_CAPACITY);
	struct gputap_gl_measurement *rows =
		capacity <= GPUTAP_GL_MAX_MEASUREMENTS ? malloc(capacity * sizeof(*rows)) : NULL;
	if (!rows)
		return false;
	for (size_t i = 0; i < timer->count; i++)
		rows[i] = *row_at(timer, i);
	free(timer->rows);
	timer->rows = rows;
	timer->capacity = capacity;
	timer->oldest = 0;
	return true;
}

static void keep_measurement(struct gl_timer *core, const struct gl_measurement *measurement)
{
	struct gputap_gl_timer *timer = (struct gputap_gl_timer *)core;
	const struct frame_record *record = &measurement->record;
	if (record->no_gpu == NO_GPU_BUSY)
		return;
	if (record->no_gpu >= NO_GPU_FAILED) {
		timer->losses.discarded++;
		return;
	}
	if (timer->count == timer->capacity && !grow_rows(timer)) {
		remove_oldest_row(timer);
		timer->losses.forgotten++;
	}
	*row_at(timer, timer->count++) = (struct gputap_gl_measurement){
		.timestamp = measurement->caller_timestamp,
		.gpu_ns = record->gpu_ns,
		.cpu_ns = record->cpu_ns,
	};
}

bool gputap_gl_is_supported(gputap_gl_loader load, const char **reason)
{
	KEEP_ERRNO;
	struct gl_driver driver = { .no_gpu = NO_GPU_CONTEXT };
	if (load)
		driver_init(&driver, load);
	if (reason)
		*reason = no_gpu_text(driver.no_gpu);
	return driver.no_gpu == NO_GPU_NONE;
}

struct gputap_gl_timer *gputap_gl_timer_create(gputap_gl_loader load, const char *pass_name,
					       unsigned queries)
{
	KEEP_ERRNO;
	if (!load || queries > GPUTAP_GL_MAX_QUERIES)
		return NULL;
	struct gputap_gl_timer *timer = calloc(1, sizeof(*timer));
	if (!timer)
		return NULL;
	if (!grow_rows(timer) ||
	    !timer_init(&timer->core, load, queries ? queries : GPUTAP_GL_DEFAULT_QUERIES)) {
		free(timer->rows);
		free(timer);
		return NULL;
	}
	timer->core.on_done = keep_measurement;
	if (pass_name)
		snprintf(timer->core.pass_name, sizeof(timer->core.pass_name), "%s",
			 pass_name[0] ? pass_name : "Pass");
	else
		channel_declare_gl_origin(FRAME_ORIGIN_LIBRARY);
	return timer;
}

void gputap_gl_timer_destroy(struct gputap_gl_timer *timer)
{
	KEEP_ERRNO;
	if (!timer)
		return;
	timer_collect(&timer->core);
	timer_release_queries(&timer->core, NO_GPU_ENDED);
	timer_finish(&timer->core);
	stream_close(&timer->stream);
	free(timer->rows);
	free(timer);
}

static bool is_skipping(const struct gputap_gl_timer *timer)
{
	return timer->core.running.record.no_gpu == NO_GPU_BUSY;
}

enum gputap_gl_result gputap_gl_timer_start(struct gputap_gl_timer *timer)
{
	KEEP_ERRNO;
	if (!timer || (timer->core.is_running && !is_skipping(timer)))
		return GPUTAP_GL_MISUSE;
	timer_collect(&timer->core);
	uint32_t ticket = channel_ticket(clock_now_ns());
	/* Read again, since looking for the recorder is not part of the pass. */
	int64_t now_ns = clock_now_ns();
	if (timer_start(&timer->core, ticket, now_ns, now_ns, NO_GPU_NONE) != NO_GPU_BUSY)
		return GPUTAP_GL_OK;
	timer->losses.skipped++;
	return GPUTAP_GL_BUSY;
}

enum gputap_gl_result gputap_gl_timer_stop(struct gputap_gl_timer *timer)
{
	KEEP_ERRNO;
	if (!timer || !timer->core.is_running)
		return GPUTAP_GL_MISUSE;
	timer_stop(&timer->core, &timer->stream, clock_now_ns());
	return is_skipping(timer) ? GPUTAP_GL_BUSY : GPUTAP_GL_OK;
}

enum gputap_gl_result gputap_gl_timer_set_timestamp(struct gputap_gl_timer *timer,
						    int64_t timestamp)
{
	if (!timer || !timer->core.is_running)
		return GPUTAP_GL_MISUSE;
	timer->core.running.caller_timestamp = timestamp;
	return GPUTAP_GL_OK;
}

enum gputap_gl_result gputap_gl_timer_poll(struct gputap_gl_timer *timer)
{
	KEEP_ERRNO;
	return timer ? timer_poll(&timer->core) : GPUTAP_GL_MISUSE;
}

size_t gputap_gl_timer_count(struct gputap_gl_timer *timer)
{
	KEEP_ERRNO;
	if (!timer)
		return 0;
	timer_collect(&timer->core);
	return timer->count;
}

bool gputap_gl_timer_take(struct gputap_gl_timer *timer, struct gputap_gl_measurement *measurement)
{
	if (!timer || (timer->count == 0 && gputap_gl_timer_count(timer) == 0))
		return false;
	*measurement = *row_at(timer, 0);
	remove_oldest_row(timer);
	return true;
}

enum gputap_gl_result gputap_gl_timer_dump(struct gputap_gl_timer *timer, FILE *file)
{
	KEEP_ERRNO;
	if (!timer || !file)
		return GPUTAP_GL_MISUSE;
	timer_collect(&timer->core);
	bool is_written = fputs("timestamp gpu_duration cpu_duration\n", file) >= 0;
	for (size_t i = 0; is_written && i < timer->count; i++) {
		const struct gputap_gl_measurement *row = row_at(timer, i);
		char gpu[24] = "nan";
		if (row->gpu_ns != FRAME_UNKNOWN)
			snprintf(gpu, sizeof(gpu), "%" PRId64, row->gpu_ns);
		is_written = fprintf(file, "%" PRId64 " %s %" PRId64 "\n", row->timestamp, gpu,
				     row->cpu_ns) >= 0;
	}
	if (!is_written || fflush(file) != 0)
		return GPUTAP_GL_FAILED;
	timer->count = 0;
	return GPUTAP_GL_OK;
}

struct gputap_gl_losses gputap_gl_timer_losses(const struct gputap_gl_timer *timer)
{
	return timer ? timer->losses : (struct gputap_gl_losses){ 0 };
}

uint32_t gputap_gl_timer_disjoint_count(struct gputap_gl_timer *timer)
{
	KEEP_ERRNO;
	if (timer)
		driver_check_disjoint(&timer->core.driver);
	return driver_disjoint_count();
}
