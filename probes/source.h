/*
 * A source is whatever is read in one go: a few sysfs files, one ioctl, one stream. It declares
 * raw inputs and the counters computed from them, and then only reads its device. Periods, power
 * gating, differences, formulas, gaps and reopening are the daemon's.
 */
#ifndef PROBES_SOURCE_H
#define PROBES_SOURCE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "probes/counter.h"
#include "probes/sample.h"

#define SOURCE_NO_SAMPLE 1
#define COUNTER_SET UINT32_MAX
#define INTEREST_MAX_APPS 64
#define INTEREST_MAX_ANCESTORS 16

struct gpu;
struct source;

enum input_kind {
	INPUT_LEVEL,   /* true at the moment of reading */
	INPUT_TOTAL,   /* only ever rises; a device's deltas are added up into one */
	INPUT_BUSY_NS, /* a total that cannot outrun the clock; a lump spreads into what follows */
};

struct source_input {
	enum input_kind kind;
	uint32_t tag;      /* the probe's own: a register, an offset, an index */
	unsigned block;    /* from source_add_block, or 0 */
	bool signals_work; /* above 0, or rising, means that the GPU has work: see gpu_power */
};

/*
 * Hardware that can count only so many things at once. A recording that needs more is refused.
 * A block with COUNTER_SET for its capacity counts all of its inputs at once, but not together
 * with another such block of its source.
 */
struct counter_block {
	const char *name; /* string constants */
	const char *description;
	uint32_t capacity;
};

struct source_request {
	const unsigned *inputs; /* the ones to read, ascending */
	const uint32_t *tags;   /* their tags, in the same order */
	size_t count;
	int64_t period_ns;
};

/*
 * open, update, read and close run on a sampler thread, one at a time, and may block. They must not
 * look at source->inputs, which add_raw may be growing. Failures are negative errno values: the
 * daemon then marks a gap, closes the source and reopens it with back-off.
 */
struct source_ops {
	/* Optional. The request stays valid until close or update, but its period may change. */
	int (*open)(struct source *source, const struct source_request *request);
	/* Returns 0, or SOURCE_NO_SAMPLE when the device has nothing new. Does not allocate. */
	int (*read)(struct source *source, const struct source_request *request,
		    struct sample *sample);
	/* Optional. Follows each open that succeeded, and lets go of the device. */
	void (*close)(struct source *source);
	/* Optional. Frees source->data, as source_free_data does when it is one block. */
	void (*destroy)(struct source *source);
	/*
	 * Optional. Finds or adds the input for "raw.BLOCK.INDEX" (BLOCK in capitals) and returns
	 * its index or -ENOENT. It runs on the control thread, perhaps during a read.
	 */
	int (*add_raw)(struct source *source, const char *block, unsigned index);
	/*
	 * Optional. Changes to other inputs while the source is open; the totals of those that stay
	 * run on. Without it, or if it fails, the daemon reopens the source and joins the totals.
	 */
	int (*update)(struct source *source, const struct source_request *request);
};

enum source_power {
	SOURCE_HARMLESS,
	SOURCE_WAKES_ON_READ,    /* opening or reading wakes the GPU, or restarts its idle timer */
	SOURCE_AWAKE_WHILE_OPEN, /* so it is closed, not just paused */
};

/*
 * The processes whose threads a source of the system should follow. The daemon changes it at any
 * time, and a place that holds 0 is empty.
 */
struct process_interest {
	_Atomic int32_t apps[INTEREST_MAX_APPS];           /* they draw frames */
	_Atomic int32_t ancestors[INTEREST_MAX_ANCESTORS]; /* of the commands of `gputap record` */
};

struct source {
	const char *name; /* a string constant, such as "hwmon" */
	const struct source_ops *ops;
	struct gpu *gpu; /* NULL for a source of the system, which must be SOURCE_HARMLESS */
	void *data;
	const struct process_interest *interest; /* for those, once they are sampled */

	/* The probe sets these while it attaches. */
	enum source_power power;
	int64_t min_period_ns; /* how often the device refreshes */
	int64_t max_period_ns; /* for counters that overflow if left longer; 0 is no limit */
	bool is_slow;          /* a read may take a millisecond, so it gets a thread to itself */
	/*
	 * Below this period the device takes samples by its own timer and queues at least 30, which
	 * are read in batches. A change of such a period goes through update, or else a reopening.
	 */
	int64_t queues_below_ns;
	/*
	 * The inputs and the period cannot change without a loss of samples. So the source opens
	 * with the inputs of all its named counters, a later recording that needs others is
	 * refused, and all have the first one's period.
	 */
	bool is_fixed_while_open;
	/*
	 * Samples are changes, not a series. Each is kept, and what one leaves out is unchanged. A
	 * polled source of the same counter gives the value until the first change, and after a
	 * gap.
	 */
	bool reports_changes;
	/* Its samples trail the clock, so it is always read when a recording starts or stops. */
	bool holds_samples_back;
	bool reports_resets; /* it sets sample.gpu_was_reset, if any of its counters is read */

	/* Optional, from open or read: why it failed, where strerror would mislead. A constant. */
	const char *failure;

	struct array inputs;    /* struct source_input */
	struct array blocks;    /* struct counter_block */
	struct array counters;  /* struct counter *, which never move */
	struct array names;     /* private */
	struct array *siblings; /* struct source *: all of its GPU, or all of the system */
	struct array *absences; /* its GPU's, or NULL */
};

/* Adds a source to an array of struct source *, which owns it. For a GPU, see source_create. */
struct source *source_create_in(struct array *sources, const char *name,
				const struct source_ops *ops, void *data);
void source_destroy(struct source *source);
void sources_finish(struct array *sources);
void source_free_data(struct source *source);

/* Returns the input's index, or -ENOSPC. Formulas know it by `name`, which may be NULL. */
int source_add_input(struct source *source, const char *name, struct source_input input);

/* Returns the number for input.block. */
unsigned source_add_block(struct source *source, struct counter_block block);

/* Names a sub-formula, such as "vs + bv_vs". False if it uses a name that the source lacks. */
bool source_define(struct source *source, const char *name, const char *text);
void source_define_number(struct source *source, const char *name, double number);

/*
 * Adds each counter unless its formula uses a name that this source lacks, or the GPU already has
 * a counter of that name. So one table serves many chips, and the best source goes first.
 * Copies the strings, and returns how many it added.
 */
size_t source_add_counters(struct source *source, const struct counter_spec *specs, size_t count);

/* Tells viewers the top of a counter's axis. Percentages have theirs already. */
void source_set_peak(struct source *source, const char *counter_name, double peak);

/* Returns the counter called "raw.BLOCK.INDEX", a rate per second, or NULL if there is none. */
const struct counter *source_add_raw_counter(struct source *source, const char *name);

/* The period that the device's own timer must have for a request's, or 0 if it is not used. */
static inline int64_t source_timer_ns(const struct source *source, int64_t period_ns)
{
	return period_ns < source->queues_below_ns ? period_ns : 0;
}

static inline const struct source_input *source_input(const struct source *source, unsigned index)
{
	return (const struct source_input *)source->inputs.data + index;
}

#endif
