/* One app on one GPU, either of which may be missing, with what is known of them over time. */
#ifndef METRICS_FINDINGS_SUBJECT_H
#define METRICS_FINDINGS_SUBJECT_H

#include "metrics/findings/segments.h"

enum quantity {
	GPU_TIME,
	CPU_TIME,
	INTERVAL,
	OWN_BUSY, /* the app's share of the GPU */
	BUSY,
	FREQUENCY, /* while awake */
	FREQUENCY_LIMIT,
	TEMPERATURE,
	POWER,
	POWER_LIMIT,
	POWER_THROTTLING,
	CYCLES, /* of the GPU, per frame */
	QUANTITY_COUNT,
};

struct quantity_name {
	const char *name, *unit;
};

extern const struct quantity_name quantity_names[QUANTITY_COUNT];

/* Buckets that cover the run's window. */
struct grid {
	const struct run *run;
	unsigned shift;
	size_t count;
};

void grid_init(struct grid *grid, const struct run *run, int64_t least_width_ns);

/* Where a bucket starts, kept inside the window. */
int64_t grid_time(const struct grid *grid, size_t index);

struct tally grid_tally(const struct grid *grid, const struct series *series,
			struct segment segment);

struct subject {
	struct grid grid;
	int32_t gpu_id; /* or NO_GPU */
	int32_t pid;
	const char *process;
	const struct frames *frames;                     /* or NULL */
	double values[QUANTITY_COUNT][FINDINGS_BUCKETS]; /* NaN where unknown */
};

/* With no frames, the app is the process that first used the GPU most. Free it with free(). */
struct subject *subject_create(const struct run *run, int32_t gpu_id, const struct frames *frames);

/* The GPU that a process draws on, or NO_GPU if the trace cannot say. */
int32_t gpu_of_process(const struct run *run, int32_t pid);

/* The usual value of each quantity over a stretch. NaN fails every comparison, as it should. */
struct levels {
	struct segment segment;
	double of[QUANTITY_COUNT];
};

struct levels subject_levels(const struct subject *subject, struct segment segment);

/* Another process's share of the GPU, in percent. */
struct rival {
	const struct track *track; /* NULL if the trace has no other process's busy time */
	double before, after;
};

/* The other process whose share grew most. `before` may be empty. */
struct rival subject_rival(const struct subject *subject, struct segment before,
			   struct segment after);

#endif
