/* A source while it is being sampled: opening, the power gate, back-off and the cost of a read. */
#ifndef DAEMON_SAMPLER_SAMPLED_SOURCE_H
#define DAEMON_SAMPLER_SAMPLED_SOURCE_H

#include "base/ring.h"
#include "daemon/sampler/gate.h"
#include "probes/source.h"

/* A read that takes this long has stalled. Opening a device gets five times as long. */
#define SOURCE_STALL_NS INT64_C(2000000000)

/* What all recordings together want of a source. All zeros is nothing. */
struct source_demand {
	bool inputs[SOURCE_MAX_INPUTS];
	int64_t period_ns;
	bool processes;
	bool frequency;
};

struct sampled_source {
	struct source *source;
	struct sampled_device *device;
	struct gate *gate;

	/* Shared. */
	atomic_bool is_wanted;
	atomic_bool is_taken;
	atomic_bool is_opening;
	_Atomic int64_t busy_since_ns; /* 0 outside the driver */
	_Atomic int64_t last_read_ns;
	_Atomic int64_t cost_ns; /* the least of the last few reads, so without preemption */

	/* Whichever thread has taken the sampled source. */
	struct source_request opened;
	uint32_t opened_by; /* the serial of a task that asks for just that */
	bool is_open;
	bool restarts;
	bool was_reset; /* and no record has said so yet */
	int error;
	const char *failure;
	int64_t retry_at_ns;
	int64_t backoff_ns;
	uint64_t work_total;
	int64_t cheapest_ns;
	unsigned reads;

	/* The control thread's, and last, so that a tick finds the rest in few cache lines. */
	struct source_demand demand;
	struct array subscriptions; /* struct subscription * */
	uint32_t plan;              /* counts the calls of sampler_plan */
	int64_t period_ns;          /* as planned: the demand, slowed to what the source can bear */
	int64_t planned_cost_ns;
	size_t planned_rows;
	uint32_t task_count;
	bool has_hung;
};

/* One thread's fixed view of a sampled source, so that a later plan changes nothing under it. */
struct sampler_task {
	struct sampled_source *sampled;
	struct source_request request;
	struct array work_levels; /* unsigned, input indices */
	struct array work_totals;
	struct sample sample;
	int64_t due_in_ns; /* counted down by the thread's ticks */
	int64_t now_ns;    /* the latest look at the clock, while it runs */
	uint32_t plan;
	uint32_t serial;
	bool has_totals;
	bool asks_if_off;
	bool is_paused;
	uint32_t dropped;
	uint32_t missed_ticks;
};

void sampled_source_init(struct sampled_source *sampled, struct source *source,
			 struct sampled_device *device, struct gate *gate);
void sampled_source_finish(struct sampled_source *sampled);

void demand_add_period(struct source_demand *demand, int64_t period_ns);

/* On the control thread, from the sampled source's demand and period. */
void task_init(struct sampler_task *task, struct sampled_source *sampled);
void task_finish(struct sampler_task *task);

/*
 * Reads the source into the ring, unless it was read less than `min_gap_ns` ago. Takes the time,
 * and returns that of the read's end, so that a tick seldom needs the clock.
 */
int64_t task_run(struct sampler_task *task, struct ring *ring, int64_t now_ns, int64_t min_gap_ns);

/* Lets go of the device if no plan wants the sampled source any more. */
void task_leave(struct sampler_task *task);

#endif
