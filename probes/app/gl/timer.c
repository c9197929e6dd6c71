#include "probes/app/gl/timer.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/frame.h"
#include "base/util.h"
#include "probes/app/transport/channel.h"

/* A GPU's clock may tick coarsely, and a little faster than ours. */
#define CLOCK_SLACK_NS (100 * NS_PER_US)
#define CLOCK_SLACK_DIVISOR 100

bool timer_init(struct timer *timer, gputap_gl_loader load, unsigned depth)
{
	*timer = (struct timer){
		.depth = depth,
		.in_flight = calloc(depth, sizeof(*timer->in_flight)),
		.queries = calloc(depth, 2 * sizeof(*timer->queries)),
	};
	if (!timer->in_flight || !timer->queries) {
		timer_finish(timer);
		return false;
	}
	driver_init(&timer->driver, load);
	timer->clock.mask = timer->driver.counter_mask;
	return true;
}

static void deliver(struct timer *timer, const struct measurement *measurement)
{
	if (measurement->ticket)
		channel_write(measurement->ticket, &measurement->record);
	if (timer->on_done)
		timer->on_done(timer, measurement);
}

/* Delivers from the front of the queue, up to the first measurement that awaits the driver. */
static void deliver_settled(struct timer *timer)
{
	while (timer->in_flight_count > 0) {
		const struct measurement *oldest = &timer->in_flight[timer->oldest];
		if (oldest->record.no_gpu == NO_GPU_NONE && oldest->record.gpu_ns == FRAME_UNKNOWN)
			break;
		deliver(timer, oldest);
		timer->oldest = (timer->oldest + 1) % timer->depth;
		timer->in_flight_count--;
	}
}

static void give_up_in_flight(struct timer *timer, enum no_gpu reason)
{
	while (timer->in_flight_count > 0) {
		timer->in_flight[timer->oldest].record.no_gpu = (uint8_t)reason;
		deliver_settled(timer);
	}
}

void timer_finish(struct timer *timer)
{
	give_up_in_flight(timer, NO_GPU_ENDED);
	if (timer->has_stream)
		channel_close_stream(timer->stream);
	free(timer->in_flight);
	free(timer->queries);
}

static unsigned free_slot(const struct timer *timer)
{
	return (timer->oldest + timer->in_flight_count) % timer->depth;
}

static enum no_gpu begin_queries(struct timer *timer)
{
	struct driver *driver = &timer->driver;
	if (driver->no_gpu != NO_GPU_NONE)
		return driver->no_gpu;
	if (!driver->has_timestamps) {
		GLint active = 0;
		driver->GetQueryiv(GL_TIME_ELAPSED_EXT, GL_CURRENT_QUERY_EXT, &active);
		if (active)
			return NO_GPU_QUERY_IN_USE;
	}
	if (!timer->has_queries) {
		memset(timer->queries, 0, 2 * timer->depth * sizeof(*timer->queries));
		driver->GenQueries((GLsizei)(2 * timer->depth), timer->queries);
		if (timer->queries[0] == 0)
			return NO_GPU_CONTEXT;
		timer->has_queries = true;
	}
	/* What disturbed the clock while nothing was being measured is of no account. */
	if (timer->in_flight_count == 0)
		driver_check_disjoint(driver);

	GLuint query = timer->queries[2 * free_slot(timer)];
	if (driver->has_timestamps)
		driver->QueryCounter(query, GL_TIMESTAMP_EXT);
	else
		driver->BeginQuery(GL_TIME_ELAPSED_EXT, query);
	return NO_GPU_NONE;
}

static void end_queries(struct timer *timer)
{
	if (timer->driver.has_timestamps)
		timer->driver.QueryCounter(timer->queries[2 * free_slot(timer) + 1],
					   GL_TIMESTAMP_EXT);
	else
		timer->driver.EndQuery(GL_TIME_ELAPSED_EXT);
}

enum no_gpu timer_start(struct timer *timer, uint32_t ticket, int64_t cpu_begin_ns, int64_t now_ns,
			enum no_gpu no_gpu)
{
	if (timer->in_flight_count == timer->depth)
		timer_collect(timer);
	if (timer->in_flight_count == timer->depth)
		no_gpu = NO_GPU_BUSY;
	else if (no_gpu == NO_GPU_NONE)
		no_gpu = begin_queries(timer);

	timer->is_running = true;
	timer->running = (struct measurement){
		.caller_timestamp = cpu_begin_ns,
		.issued_ns = now_ns,
		.disjoint_count = driver_disjoint_count(),
		.ticket = ticket,
	};
	struct frame_record *record = &timer->running.record;
	frame_record_init(record, timer->pass_name[0] ? FRAME_KIND_PASS : FRAME_KIND_FRAME,
			  FRAME_API_GL,
			  timer->is_layer ? FRAME_ORIGIN_LAYER : FRAME_ORIGIN_LIBRARY);
	record->cpu_begin_ns = cpu_begin_ns;
	record->no_gpu = (uint8_t)no_gpu;
	return no_gpu;
}

void timer_stop(struct timer *timer, int64_t now_ns)
{
	struct frame_record *record = &timer->running.record;
	if (record->no_gpu == NO_GPU_NONE)
		end_queries(timer);

	/* Taken this late so that contexts which never swap use up no stream. */
	if (!timer->has_stream)
		timer->stream = record->kind == FRAME_KIND_PASS
					? channel_open_timer_stream()
					: channel_open_stream(timer->driver.renderer,
							      timer->driver.version);
	timer->has_stream = true;
	if (timer->running.ticket)
		channel_set_unfinished(timer->running.ticket, timer->stream, now_ns);

	record->stream = timer->stream;
	record->cpu_ns = now_ns - record->cpu_begin_ns;
	record->interval_ns = timer->last_stop_ns ? now_ns - timer->last_stop_ns : FRAME_UNKNOWN;
	if (record->kind == FRAME_KIND_PASS) {
		memcpy(record->work.name, timer->pass_name, sizeof(timer->pass_name));
	} else if (timer->running.ticket) {
		record->number = ++timer->count;
		drawing_thread_end_frame(&timer->thread, record);
	} else {
		timer->thread = (struct drawing_thread){ 0 };
	}
	timer->last_stop_ns = now_ns;
	timer->is_running = false;
	timer->polled_this_frame = false;

	if (record->no_gpu == NO_GPU_BUSY) {
		deliver(timer, &timer->running);
		return;
	}
	timer->in_flight[free_slot(timer)] = timer->running;
	timer->in_flight_count++;
	deliver_settled(timer);
}

/* Where GPU work that took gpu_ns, from the timestamp `begin`, lies on the trace clock. */
static int64_t place_on_trace_clock(struct timer *timer, const struct measurement *measurement,
				    uint64_t begin, int64_t now_ns)
{
	if (timer->driver.GetInteger64v && gpu_clock_wants_reading(&timer->clock, now_ns)) {
		GLint64 gpu_now = 0;
		timer->driver.GetInteger64v(GL_TIMESTAMP_EXT, &gpu_now);
		gpu_clock_add_reading(&timer->clock, (uint64_t)gpu_now, clock_now_ns());
	}
	int64_t gpu_ns = measurement->record.gpu_ns;
	int64_t begin_ns =
		gpu_clock_map(&timer->clock, begin, measurement->issued_ns, now_ns - gpu_ns);
	if (begin_ns == FRAME_UNKNOWN)
		return FRAME_UNKNOWN;
	/* A new reading may move the mapping back a little, and slices must not overlap. */
	begin_ns = MAX(begin_ns, timer->last_gpu_end_ns);
	timer->last_gpu_end_ns = begin_ns + gpu_ns;
	return begin_ns;
}

static enum no_gpu accept_result(struct timer *timer, struct measurement *measurement,
				 const uint64_t values[2])
{
	struct driver *driver = &timer->driver;
	struct frame_record *record = &measurement->record;
	driver_check_disjoint(driver);
	if (measurement->disjoint_count != driver_disjoint_count())
		return NO_GPU_DISJOINT;
	if (driver->has_timestamps && values[0] == 0 && values[1] == 0)
		return NO_GPU_FAILED;

	uint64_t gpu_ns =
		driver->has_timestamps ? (values[1] - values[0]) & driver->counter_mask : values[0];
	int64_t now_ns = clock_now_ns();
	int64_t wall_ns = now_ns - measurement->issued_ns;
	int64_t longest_ns = wall_ns + wall_ns / CLOCK_SLACK_DIVISOR + CLOCK_SLACK_NS;
	uint64_t issuing_ns =
		(uint64_t)(record->cpu_begin_ns + record->cpu_ns - measurement->issued_ns);
	bool may_have_overflowed = MAX(gpu_ns, issuing_ns) >= driver->counter_mask;
	if (gpu_ns > (uint64_t)longest_ns || may_have_overflowed)
		return NO_GPU_IMPOSSIBLE;

	record->gpu_ns = (int64_t)gpu_ns;
	if (driver->has_timestamps && measurement->ticket)
		record->gpu_begin_ns = place_on_trace_clock(timer, measurement, values[0], now_ns);
	return NO_GPU_NONE;
}

enum gputap_gl_result timer_poll(struct timer *timer)
{
	struct driver *driver = &timer->driver;
	if (timer->in_flight_count == 0 ||
	    (driver->allows_one_poll_a_frame && timer->polled_this_frame))
		return GPUTAP_GL_NOT_YET;
	timer->polled_this_frame = true;

	uint64_t values[2] = { 0 };
	enum gputap_gl_result result = driver_read_queries(
		driver, &timer->queries[2 * timer->oldest], driver->has_timestamps ? 2 : 1, values);
	if (result == GPUTAP_GL_NOT_YET)
		return result;

	struct measurement *oldest = &timer->in_flight[timer->oldest];
	enum no_gpu no_gpu =
		result == GPUTAP_GL_OK ? accept_result(timer, oldest, values) : NO_GPU_FAILED;
	oldest->record.no_gpu = (uint8_t)no_gpu;
	deliver_settled(timer);
	return no_gpu == NO_GPU_NONE ? GPUTAP_GL_OK : GPUTAP_GL_FAILED;
}

void timer_collect(struct timer *timer)
{
	while (timer_poll(timer) != GPUTAP_GL_NOT_YET)
		continue;
}

bool timer_owns_query(const struct timer *timer, GLuint query)
{
	for (unsigned i = 0; timer->has_queries && i < 2 * timer->depth; i++) {
		if (timer->queries[i] == query)
			return true;
	}
	return false;
}

void timer_release_queries(struct timer *timer, enum no_gpu reason)
{
	if (!timer->has_queries)
		return;
	if (timer->is_running && timer->running.record.no_gpu == NO_GPU_NONE) {
		end_queries(timer);
		timer->running.record.no_gpu = (uint8_t)reason;
	}
	give_up_in_flight(timer, reason);
	timer->driver.DeleteQueries((GLsizei)(2 * timer->depth), timer->queries);
	timer->has_queries = false;
}
