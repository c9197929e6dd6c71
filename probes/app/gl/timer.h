/*
 * Measures frames or passes in one context, and sends them to the recorder. The library and the
 * layer are both built on it. Calls need the timer's context to be current, unless they say not.
 */
#ifndef PROBES_APP_GL_TIMER_H
#define PROBES_APP_GL_TIMER_H

#include "probes/app/gl/driver.h"
#include "probes/app/gl/gpu_clock.h"
#include "probes/app/gl/span.h"
#include "probes/app/transport/stream.h"

#define TIMER_NAME_SIZE 48
#define TIMER_MAX_SPANS 8

/* Its GPU time is the sum of its spans. */
struct gl_measurement {
	struct frame_record record;
	int64_t caller_timestamp;
	uint32_t disjoint_count;
	uint32_t ticket;
	bool has_slept; /* within a span; known only where the driver draws on the app's thread */
	unsigned span_count;
	struct gl_span spans[TIMER_MAX_SPANS];
};

struct gl_timer {
	struct gl_driver driver;
	struct gpu_clock clock;
	unsigned slow_readings; /* of that clock, in a row */

	/* The owner may set these before the first start. */
	void (*on_done)(struct gl_timer *timer, const struct gl_measurement *measurement);
	char pass_name[TIMER_NAME_SIZE]; /* empty for whole frames */
	bool is_layer;

	bool is_running;
	bool is_in_span;
	long sleeps_before_span;
	struct gl_measurement running;

	/* A queue. Each slot has a pair of queries for each span, made when first needed. */
	struct gl_measurement *in_flight;
	unsigned depth, oldest, in_flight_count;
	GLuint (*queries)[2];
	unsigned most_spans; /* that any slot has queries for */
	bool polled_this_frame;

	int64_t last_gpu_end_ns;
};

/* Returns false if memory ran out. */
bool timer_init(struct gl_timer *timer, gputap_gl_loader load, unsigned depth);

/* Sends off what is in flight without its GPU time. Makes no GL call. */
void timer_finish(struct gl_timer *timer);

/*
 * Starts a measurement whose CPU side began at cpu_begin_ns, which is 0 if that was not seen. Its
 * first span on the GPU begins now, unless `no_gpu` or the driver gives a reason, which is
 * returned.
 */
enum no_gpu timer_start(struct gl_timer *timer, uint32_t ticket, int64_t cpu_begin_ns,
			int64_t now_ns, enum no_gpu no_gpu);

/* Whether another span could follow the present one. */
bool timer_has_spare_span(const struct gl_timer *timer);

/* The time between these is not the GPU's. The first does nothing outside a span. */
void timer_end_span(struct gl_timer *timer, int64_t now_ns);
void timer_begin_span(struct gl_timer *timer, int64_t now_ns);

/* Ends the span, and queues the measurement as the next of the stream. */
void timer_stop(struct gl_timer *timer, struct app_stream *stream, int64_t now_ns);

/* Asks about the oldest measurement in flight. */
enum gputap_gl_result timer_poll(struct gl_timer *timer);

/* Takes every result that is ready. */
void timer_collect(struct gl_timer *timer);

bool timer_owns_query(const struct gl_timer *timer, GLuint query);

/* Deletes the queries, giving up the results in flight. The next start makes new ones. */
void timer_release_queries(struct gl_timer *timer, enum no_gpu reason);

#endif
