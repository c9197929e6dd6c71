/*
 * Measures one stream of frames or passes, and sends them to the recorder. The library and the
 * layer are both built on it. Calls need the timer's context to be current, unless they say not.
 */
#ifndef PROBES_APP_GL_TIMER_H
#define PROBES_APP_GL_TIMER_H

#include "probes/app/gl/driver.h"
#include "probes/app/gl/gpu_clock.h"
#include "probes/app/transport/drawing_thread.h"

#define TIMER_NAME_SIZE 48

struct measurement {
	struct frame_record record;
	int64_t caller_timestamp;
	int64_t issued_ns; /* when its first query went to the driver */
	uint32_t disjoint_count;
	uint32_t ticket;
};

struct timer {
	struct driver driver;
	struct gpu_clock clock;

	/* The owner may set these before the first start. */
	void (*on_done)(struct timer *timer, const struct measurement *measurement);
	char pass_name[TIMER_NAME_SIZE]; /* empty for whole frames */
	bool is_layer;

	bool is_running;
	struct measurement running;

	/* A queue. Slot i uses queries 2i and 2i + 1. */
	struct measurement *in_flight;
	unsigned depth, oldest, in_flight_count;
	GLuint *queries;
	bool has_queries;
	bool polled_this_frame;

	bool has_stream;
	uint16_t stream;
	uint32_t count;
	struct drawing_thread thread;
	int64_t last_stop_ns; /* 0 makes the next interval unknown */
	int64_t last_gpu_end_ns;
};

/* Returns false if memory ran out. */
bool timer_init(struct timer *timer, gputap_gl_loader load, unsigned depth);

/* Sends off what is in flight without its GPU time. Makes no GL call. */
void timer_finish(struct timer *timer);

/*
 * Starts a measurement whose CPU side began at cpu_begin_ns. It has a GPU side unless `no_gpu` or
 * the driver gives a reason, which is returned.
 */
enum no_gpu timer_start(struct timer *timer, uint32_t ticket, int64_t cpu_begin_ns, int64_t now_ns,
			enum no_gpu no_gpu);
void timer_stop(struct timer *timer, int64_t now_ns);

/* Asks about the oldest measurement in flight. */
enum gputap_gl_result timer_poll(struct timer *timer);

/* Takes every result that is ready. */
void timer_collect(struct timer *timer);

bool timer_owns_query(const struct timer *timer, GLuint query);

/* Deletes the queries, giving up the results in flight. The next start makes new ones. */
void timer_release_queries(struct timer *timer, enum no_gpu reason);

#endif
