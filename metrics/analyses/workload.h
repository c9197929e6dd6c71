/* One app on one GPU, either of which may be missing, with what is known of them over time. */
#ifndef METRICS_ANALYSES_WORKLOAD_H
#define METRICS_ANALYSES_WORKLOAD_H

#include "metrics/analyses/hitches.h"
#include "metrics/analyses/segments.h"

/* A process that uses less has no thread that the recorder would follow. */
#define IDLE_CORES 0.1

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
	THERMAL_THROTTLING,
	THERMAL_STATUS,
	CYCLES,         /* of the GPU, per frame */
	THREAD_RUNNING, /* these two are of the thread that most wanted a core at the time */
	THREAD_WAITING,
	CORES_USED,
	CPU_FREQUENCY,
	CPU_FREQUENCY_LIMIT,
	CITED_MEASURES, /* the rest say what the machine has, and are no evidence */
	CPU_TOP_FREQUENCY = CITED_MEASURES,
	CORES_ALLOWED,
	MEASURE_COUNT,
};

struct measure_info {
	const char *name, *unit;
	enum role role; /* of the track that it is read from, if there is one */
};

extern const struct measure_info measures[MEASURE_COUNT];

struct workload {
	struct grid grid;
	int32_t gpu_id; /* or NO_GPU */
	int32_t pid;
	const char *process;
	const struct frames *frames; /* or NULL */
	const char *software_driver; /* its name if the app's "GPU" is the CPU, or else NULL */
	double top_hz;               /* the highest clock that the GPU is known to have, or NaN */
	bool counts_all_busy_time;   /* GPU_TIME is the whole GPU's, for want of the app's own */
	struct hitch_study hitches;  /* for whoever analyses it to fill in and finish */
	double values[MEASURE_COUNT][GRID_BUCKETS]; /* NaN where unknown */
	const struct track *threads[GRID_BUCKETS];  /* whose THREAD_RUNNING it is, or NULL */
};

/* With no frames, the app is the process that first used the GPU most. Free it with free(). */
struct workload *workload_create(const struct run *run, int32_t gpu_id,
				 const struct frames *frames);

/* A track of its GPU, for the device (pid 0) or a process, or NULL. */
const struct track *workload_track(const struct workload *workload, int32_t pid, enum role role);

/* The name of the driver that draws these frames on the CPU, or NULL. */
const char *software_driver_of(const struct frames *frames);

/* The GPU that a process draws on, or NO_GPU if the trace cannot say. */
int32_t gpu_of_process(const struct run *run, int32_t pid);
int32_t gpu_of_frames(const struct run *run, const struct frames *frames);

/* The usual value of each measure over a stretch. NaN fails every comparison, as it should. */
struct levels {
	struct segment segment;
	double of[MEASURE_COUNT];
};

struct levels workload_levels(const struct workload *workload, struct segment segment);

/* The thread that was the busiest for most of a stretch. NULL means the one that draws. */
const struct track *workload_thread(const struct workload *workload, struct segment segment);

/* Another process's share of the GPU, in percent. */
struct rival {
	const struct track *track; /* NULL if the trace has no other process's busy time */
	double before, after;
};

/* The other process whose share grew most. `before` may be empty. */
struct rival workload_rival(const struct workload *workload, struct segment before,
			    struct segment after);

#endif
