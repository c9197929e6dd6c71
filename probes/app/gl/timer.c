#include "probes/app/gl/timer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/util.h"

/* A GPU's clock may tick coarsely, and a little faster than ours. */
#define CLOCK_SLACK_NS (100 * NS_PER_US)
#define CLOCK_SLACK_DIVISOR 100

#define SLOW_READING_NS (2 * NS_PER_MS)
#define MAX_SLOW_READINGS 2

bool timer_init(struct gl_timer *timer, gputap_gl_loader load, unsigned depth)
{
	*timer = (struct gl_timer){
		.depth = depth,
		.in_flight = calloc(depth, sizeof(*timer->in_flight)),
		.queries = calloc(depth, TIMER_MAX_SPANS * sizeof(*timer->queries)),
	};
	if (!timer->in_flight || !timer->queries) {
		timer_finish(timer);
		return false;
	}
	driver_init(&timer->driver, load);
	timer->clock.mask = timer->driver.counter_mask;
	return true;
}

static void deliver(struct gl_timer *timer, const struct gl_measurement *measurement)
{
	if (measurement->ticket)
		channel_write(measurement->ticket, &measurement->record);
	if (timer->on_done)
		timer->on_done(timer, measurement);
}

/* Delivers from the front of the queue, up to the first measurement that awaits the driver. */
static void deliver_settled(struct gl_timer *timer)
{
	while (timer->in_flight_count > 0) {
		const struct gl_measurement *oldest = &timer->in_flight[timer->oldest];
		if (oldest->record.no_gpu == NO_GPU_NONE && oldest->record.gpu_ns == FRAME_UNKNOWN)
			break;
		deliver(timer, oldest);
		timer->oldest = (timer->oldest + 1) % timer->depth;
		timer->in_flight_count--;
	}
}

static void give_up_in_flight(struct gl_timer *timer, enum no_gpu reason)
{
	while (timer->in_flight_count > 0) {
		timer->in_flight[timer->oldest].record.no_gpu = (uint8_t)reason;
		deliver_settled(timer);
	}
}

void timer_finish(struct gl_timer *timer)
{
	give_up_in_flight(timer, NO_GPU_ENDED);
	free(timer->in_flight);
	free(timer->queries);
}

static unsigned free_slot(const struct gl_timer *timer)
{
	return (timer->oldest + timer->in_flight_count) % timer->depth;
}

static GLuint *queries_of(const struct gl_timer *timer, unsigned slot, unsigned span)
{
	return timer->queries[span * timer->depth + slot];
}

static enum no_gpu begin_queries(struct gl_timer *timer, unsigned span)
{
	struct gl_driver *driver = &timer->driver;
	if (driver->no_gpu != NO_GPU_NONE)
		return driver->no_gpu;
	if (!driver->has_timestamps) {
		GLint active = 0;
		driver->GetQueryiv(GL_TIME_ELAPSED_EXT, GL_CURRENT_QUERY_EXT, &active);
		if (active)
			return NO_GPU_QUERY_IN_USE;
	}
	GLuint *queries = queries_of(timer, free_slot(timer), span);
	if (!queries[0])
		driver->GenQueries(2, queries);
	if (!queries[0])
		return NO_GPU_CONTEXT;
	timer->most_spans = MAX(timer->most_spans, span + 1);
	/* What disturbed the clock while nothing was being measured is of no account. */
	if (timer->in_flight_count == 0 && span == 0)
		driver_check_disjoint(driver);

	if (driver->has_timestamps)
		driver->QueryCounter(queries[0], GL_TIMESTAMP_EXT);
	else
		driver->BeginQuery(GL_TIME_ELAPSED_EXT, queries[0]);
	return NO_GPU_NONE;
}

/*
 * Where the app's thread is also the GPU, losing the CPU to another thread is the GPU running other
 * work, and only a sleep is a wait. The system call is nothing beside such a driver's own time.
 */
static long count_sleeps(const struct gl_timer *timer)
{
	struct rusage usage;
	bool is_needed = timer->is_layer && timer->driver.draws_on_app_thread;
	return is_needed && getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw : 0;
}

bool timer_has_spare_span(const struct gl_timer *timer)
{
	return timer->running.span_count <
	       (timer->driver.allows_one_poll_a_frame ? 1 : TIMER_MAX_SPANS);
}

void timer_begin_span(struct gl_timer *timer, int64_t now_ns)
{
	struct gl_measurement *running = &timer->running;
	if (running->record.no_gpu != NO_GPU_NONE)
		return;
	timer->sleeps_before_span = count_sleeps(timer);
	running->record.no_gpu =
		(uint8_t)(timer_has_spare_span(timer) ? begin_queries(timer, running->span_count)
						      : NO_GPU_UNTIMED_WORK);
	timer->is_in_span = running->record.no_gpu == NO_GPU_NONE;
	if (timer->is_in_span)
		running->spans[running->span_count++].begin_ns = now_ns;
}

void timer_end_span(struct gl_timer *timer, int64_t now_ns)
{
	if (!timer->is_in_span)
		return;
	timer->is_in_span = false;
	unsigned span = timer->running.span_count - 1;
	if (timer->driver.has_timestamps)
		timer->driver.QueryCounter(queries_of(timer, free_slot(timer), span)[1],
					   GL_TIMESTAMP_EXT);
	else
		timer->driver.EndQuery(GL_TIME_ELAPSED_EXT);
	timer->running.spans[span].end_ns = now_ns;
	timer->running.has_slept |= count_sleeps(timer) != timer->sleeps_before_span;
}

enum no_gpu timer_start(struct gl_timer *timer, uint32_t ticket, int64_t cpu_begin_ns,
			int64_t now_ns, enum no_gpu no_gpu)
{
	if (timer->in_flight_count == timer->depth)
		timer_collect(timer);

	struct gl_measurement *running = &timer->running;
	struct frame_record *record = &running->record;
	frame_record_init(record, timer->pass_name[0] ? FRAME_KIND_PASS : FRAME_KIND_FRAME,
			  FRAME_API_GL,
			  timer->is_layer ? FRAME_ORIGIN_LAYER : FRAME_ORIGIN_LIBRARY);
	memcpy(record->work.name, timer->pass_name, sizeof(timer->pass_name));
	record->cpu_begin_ns = running->caller_timestamp = cpu_begin_ns ? cpu_begin_ns : now_ns;
	record->cpu_ns = cpu_begin_ns ? 0 : FRAME_UNKNOWN;
	record->no_gpu = (uint8_t)(timer->in_flight_count == timer->depth ? NO_GPU_BUSY : no_gpu);
	running->ticket = ticket;
	running->has_slept = false;
	running->span_count = 0;
	timer->is_running = true;
	timer_begin_span(timer, now_ns);
	running->disjoint_count = driver_disjoint_count();
	return record->no_gpu;
}

void timer_stop(struct gl_timer *timer, struct app_stream *stream, int64_t now_ns)
{
	timer_end_span(timer, now_ns);
	timer->is_running = false;
	timer->polled_this_frame = false;

	struct frame_record *record = &timer->running.record;
	if (record->cpu_ns != FRAME_UNKNOWN)
		record->cpu_ns = now_ns - record->cpu_begin_ns;
	/* Opened this late so that contexts which never swap use up no stream. */
	stream_open(stream, timer->pass_name[0] ? NULL : timer->driver.renderer,
		    timer->driver.version);
	stream_add(stream, timer->running.ticket, record, now_ns);
	if (record->no_gpu == NO_GPU_BUSY) {
		deliver(timer, &timer->running);
		return;
	}
	timer->in_flight[free_slot(timer)] = timer->running;
	timer->in_flight_count++;
	deliver_settled(timer);
}

static void read_gpu_clock(struct gl_timer *timer, int64_t now_ns)
{
	if (!timer->driver.GetInteger64v || !gpu_clock_wants_reading(&timer->clock, now_ns))
		return;
	GLint64 gpu_now = 0;
	timer->driver.GetInteger64v(GL_TIMESTAMP_EXT, &gpu_now);
	int64_t after_ns = clock_now_ns();
	gpu_clock_add_reading(&timer->clock, (uint64_t)gpu_now, after_ns);

	/* Some drivers that the quirks do not name also wait for the GPU here, as zink may. */
	timer->slow_readings = after_ns - now_ns > SLOW_READING_NS ? timer->slow_readings + 1 : 0;
	if (timer->slow_readings == MAX_SLOW_READINGS) {
		timer->driver.GetInteger64v = NULL;
		timer->clock = (struct gpu_clock){ 0 };
	}
}

/* Returns FRAME_UNKNOWN if the span cannot have taken what the driver says. */
static int64_t span_duration_ns(const struct gl_driver *driver, const struct gl_span *span,
				const uint64_t values[2], int64_t now_ns)
{
	uint64_t gpu_ns =
		driver->has_timestamps ? (values[1] - values[0]) & driver->counter_mask : values[0];
	int64_t wall_ns = now_ns - span->begin_ns;
	int64_t longest_ns = wall_ns + wall_ns / CLOCK_SLACK_DIVISOR + CLOCK_SLACK_NS;
	uint64_t issuing_ns = (uint64_t)(span->end_ns - span->begin_ns);
	bool may_have_overflowed = MAX(gpu_ns, issuing_ns) >= driver->counter_mask;
	return gpu_ns > (uint64_t)longest_ns || may_have_overflowed ? FRAME_UNKNOWN
								    : (int64_t)gpu_ns;
}

static int64_t least_off_cpu_ns(const struct gl_timer *timer,
				const struct gl_measurement *measurement)
{
	int64_t issuing_ns = 0, thread_cpu_ns = measurement->record.frame.thread_cpu_ns;
	for (unsigned i = 0; i < measurement->span_count; i++)
		issuing_ns += measurement->spans[i].end_ns - measurement->spans[i].begin_ns;
	bool is_known = thread_cpu_ns != FRAME_UNKNOWN;
	if (timer->driver.draws_on_app_thread)
		return measurement->has_slept ? issuing_ns - (is_known ? thread_cpu_ns : 0) : 0;
	return is_known ? issuing_ns - thread_cpu_ns : 0;
}

/* `values` has a pair for each span. */
static enum no_gpu accept_result(struct gl_timer *timer, struct gl_measurement *measurement,
				 const uint64_t *values)
{
	struct gl_driver *driver = &timer->driver;
	driver_check_disjoint(driver);
	if (measurement->disjoint_count != driver_disjoint_count())
		return NO_GPU_DISJOINT;

	int64_t now_ns = clock_now_ns(), first_begin_ns = FRAME_UNKNOWN;
	bool is_placed = driver->has_timestamps && measurement->ticket;
	if (is_placed)
		read_gpu_clock(timer, now_ns);
	struct gl_span_totals totals = { .off_cpu_ns = least_off_cpu_ns(timer, measurement) };
	for (unsigned i = 0; i < measurement->span_count; i++, values += 2) {
		const struct gl_span *span = &measurement->spans[i];
		if (driver->has_timestamps && values[0] == 0 && values[1] == 0)
			return NO_GPU_FAILED;
		int64_t gpu_ns = span_duration_ns(driver, span, values, now_ns);
		if (gpu_ns == FRAME_UNKNOWN)
			return NO_GPU_IMPOSSIBLE;
		int64_t begin_ns = is_placed ? gpu_clock_map(&timer->clock, values[0],
							     span->begin_ns, now_ns - gpu_ns)
					     : FRAME_UNKNOWN;
		first_begin_ns = i == 0 ? begin_ns : first_begin_ns;
		totals.gpu_ns += gpu_ns;
		totals.possible_wait_ns += span_possible_wait_ns(span, begin_ns, gpu_ns);
	}
	/* The library's user chooses what a timer covers, and gets just that. */
	if (timer->is_layer && spans_may_be_a_wait(&totals, driver->draws_on_app_thread))
		return NO_GPU_WAITED;

	struct frame_record *record = &measurement->record;
	record->gpu_ns = totals.gpu_ns;
	if (first_begin_ns != FRAME_UNKNOWN) {
		/* A new reading may move the mapping back a little, and slices must not overlap. */
		record->gpu_begin_ns = MAX(first_begin_ns, timer->last_gpu_end_ns);
		timer->last_gpu_end_ns = record->gpu_begin_ns + record->gpu_ns;
	}
	return NO_GPU_NONE;
}

enum gputap_gl_result timer_poll(struct gl_timer *timer)
{
	struct gl_driver *driver = &timer->driver;
	if (timer->in_flight_count == 0 ||
	    (driver->allows_one_poll_a_frame && timer->polled_this_frame))
		return GPUTAP_GL_NOT_YET;
	timer->polled_this_frame = true;

	/* The last span first: once that is ready, the others are. */
	struct gl_measurement *oldest = &timer->in_flight[timer->oldest];
	uint64_t values[2 * TIMER_MAX_SPANS] = { 0 };
	enum gputap_gl_result result = GPUTAP_GL_OK;
	for (size_t span = oldest->span_count; result == GPUTAP_GL_OK && span-- > 0;)
		result = driver_read_queries(driver,
					     queries_of(timer, timer->oldest, (unsigned)span),
					     driver->has_timestamps ? 2 : 1, &values[2 * span]);
	if (result == GPUTAP_GL_NOT_YET)
		return result;

	enum no_gpu no_gpu =
		result == GPUTAP_GL_OK ? accept_result(timer, oldest, values) : NO_GPU_FAILED;
	oldest->record.no_gpu = (uint8_t)no_gpu;
	deliver_settled(timer);
	return no_gpu == NO_GPU_NONE ? GPUTAP_GL_OK : GPUTAP_GL_FAILED;
}

void timer_collect(struct gl_timer *timer)
{
	while (timer_poll(timer) != GPUTAP_GL_NOT_YET)
		continue;
}

bool timer_owns_query(const struct gl_timer *timer, GLuint query)
{
	for (unsigned i = 0; query && i < timer->most_spans * timer->depth; i++) {
		if (timer->queries[i][0] == query || timer->queries[i][1] == query)
			return true;
	}
	return false;
}

void timer_release_queries(struct gl_timer *timer, enum no_gpu reason)
{
	timer_end_span(timer, 0);
	if (timer->is_running && timer->running.record.no_gpu == NO_GPU_NONE)
		timer->running.record.no_gpu = (uint8_t)reason;
	give_up_in_flight(timer, reason);
	for (unsigned i = 0; i < timer->most_spans * timer->depth; i++) {
		if (timer->queries[i][0])
			timer->driver.DeleteQueries(2, timer->queries[i]);
		timer->queries[i][0] = timer->queries[i][1] = 0;
	}
	timer->most_spans = 0;
}
