/* One thread's reading of one source: the power gate, the cost of a read, and the records. */
#ifndef DAEMON_SAMPLER_TASK_H
#define DAEMON_SAMPLER_TASK_H

#include "base/ring.h"
#include "daemon/sampler/sampled_source.h"

/* It has its own copy of the source's plan, so that a later one changes nothing under it. */
struct sampler_task {
	struct sampled_source *sampled;
	struct source_request request;
	struct array work_levels; /* unsigned, input indices */
	struct array work_totals;
	struct sample sample;
	int64_t read_period_ns;
	int64_t due_in_ns; /* counted down by the thread's ticks */
	int64_t now_ns;    /* the latest look at the clock, while it runs */
	uint32_t plan;
	uint32_t serial;
	size_t planned_rows;
	bool is_extra;
	bool has_totals;
	bool trails_clock; /* its samples do, so it is always read when a recording stops */
	bool asks_if_off;
	bool is_paused;
	uint32_t dropped;
	uint32_t missed_ticks;
};

/* These three are for the control thread. */
void task_init(struct sampler_task *task, struct sampled_source *sampled);
void task_finish(struct sampler_task *task);
bool task_is_as_planned(const struct sampler_task *task);

/*
 * Reads the source into the ring, unless it was read less than `min_gap_ns` ago. Takes the time,
 * and returns that of the read's end, so that a tick seldom needs the clock.
 */
int64_t task_run(struct sampler_task *task, struct ring *ring, int64_t now_ns, int64_t min_gap_ns);

/* Reads it between two ticks, unless the device does not refresh often enough for that. */
void task_run_extra(struct sampler_task *task, struct ring *ring);

/* Lets go of the device if no plan wants the source any more. */
void task_leave(struct sampler_task *task);

#endif
