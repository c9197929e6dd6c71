/* One app on one GPU, either of which may be missing, with what is known of them over time. */
#ifndef METRICS_ANALYSES_WORKLOAD_H
#define METRICS_ANALYSES_WORKLOAD_H

#include "metrics/analyses/segments.h"

/* What is followed over time. */
enum measure {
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
	MEASURE_COUNT,
};

struct measure_name {
	const char *name, *unit;
};

extern const struct measure_name measure_names[MEASURE_COUNT];

struct workload {
	struct grid grid;
	int32_t gpu_id; /* or NO_GPU */
	int32_t pid;
	const char *process;
	const struct frames *frames;                /* or NULL */
	double values[MEASURE_COUNT][GRID_BUCKETS]; /* NaN where unknown */
};

/* With no frames, the app is the process that first used the GPU most. Free it with free(). */
struct workload *workload_create(const struct run *run, int32_t gpu_id,
				 const struct frames *frames);

/* The GPU that a process draws on, or NO_GPU if the trace cannot say. */
int32_t gpu_of_process(const struct run *run, int32_t pid);

/* The usual value of each measure over a stretch. NaN fails every comparison, as it should. */
struct levels {
	struct segment segment;
	double of[MEASURE_COUNT];
};

struct levels workload_levels(const struct workload *workload, struct segment segment);

/* Another process's share of the GPU, in percent. */
struct rival {
	const struct track *track; /* NULL if the trace has no other process's busy time */
	double before, after;
};

/* The other process whose share grew most. `before` may be empty. */
struct rival workload_rival(const struct workload *workload, struct segment before,
			    struct segment after);

#endif
