/* A source while it is being sampled: what is wanted of it, and whether it is open. */
#ifndef DAEMON_SAMPLER_SAMPLED_SOURCE_H
#define DAEMON_SAMPLER_SAMPLED_SOURCE_H

#include "daemon/sampler/demand.h"
#include "daemon/sampler/gate.h"

/* A read that takes this long has stalled. Opening a device gets five times as long. */
#define SOURCE_STALL_NS INT64_C(2000000000)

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

	/* Whichever thread has taken the source. */
	struct source_request opened;
	uint32_t opened_by;   /* the serial of a task that asks for just that */
	uint32_t opened_plan; /* that task's */
	bool is_open;
	bool is_queued;
	bool restarts; /* these three are for the next record to tell */
	bool has_new_origins;
	bool was_reset;
	const char *gap_reason; /* of the latest sample */
	int error;
	const char *failure;
	int64_t retry_at_ns;
	int64_t backoff_ns;
	int64_t queued_due_ns; /* when the next queued sample should have been taken, or 0 */
	uint64_t work_total;
	int64_t cheapest_ns;
	unsigned reads;

	/* The control thread's, and last, so that a tick finds the rest in few cache lines. */
	struct array subscriptions;  /* struct subscription * */
	struct source_demand demand; /* of all recordings together, for the next sampler_plan */
	struct source_demand planned;
	uint32_t plan;          /* rises whenever other things are to be read */
	int64_t period_ns;      /* as planned: the demand, slowed to what the source can bear */
	int64_t read_period_ns; /* longer than that if the device queues its samples */
	int64_t planned_cost_ns;
	size_t planned_rows;
	uint32_t task_count;
	bool has_hung;
};

void sampled_source_init(struct sampled_source *sampled, struct source *source,
			 struct sampled_device *device, struct gate *gate);
void sampled_source_finish(struct sampled_source *sampled);

/* The rest is for the thread that has taken the source. */

/* Opens it, with a copy of the request. After a failure, retry_at_ns says when to try again. */
void sampled_source_open(struct sampled_source *sampled, const struct source_request *request);
void sampled_source_close(struct sampled_source *sampled);

/* Closes it for the negative errno `error`. */
void sampled_source_fail(struct sampled_source *sampled, int error);

/* Whether it is open for these inputs, at a period that it can change to this one. */
bool sampled_source_serves(const struct sampled_source *sampled,
			   const struct source_request *request);

/* Whether its totals can go on over a change of inputs only if it was read just before. */
bool sampled_source_must_rejoin(const struct sampled_source *sampled);

/* Changes an open source to other inputs, with as little loss as it allows. */
void sampled_source_change(struct sampled_source *sampled, const struct source_request *request);

void source_request_finish(struct source_request *request);

#endif
