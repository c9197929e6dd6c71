/* Finds things in a reading of the live table. */
#ifndef CLI_TOP_READING_H
#define CLI_TOP_READING_H

#include <math.h>

#include "base/array.h"
#include "base/role.h"
#include "protos/control.pb-c.h"

/* A process on one GPU, or one that only draws frames. */
struct top_row {
	const Gputap__LiveProcess *process;
	const Gputap__LiveUse *use; /* NULL if no GPU lists the process */
	double busy;                /* these two may be NaN */
	double memory;
};

/* NULL if none of them has the role. */
const Gputap__LiveCounter *reading_find(Gputap__LiveCounter *const *counters, size_t count,
					enum role role);

/* Accepts NULL. */
static inline double reading_value(const Gputap__LiveCounter *counter)
{
	return counter && counter->has_value ? counter->value : NAN;
}

static inline const Gputap__LiveCounter *reading_gpu_counter(const Gputap__LiveGpu *gpu,
							     enum role role)
{
	return reading_find(gpu->counters, gpu->n_counters, role);
}

/* Without its folder. */
const char *reading_process_name(const Gputap__LiveProcess *process);

static inline double reading_frame_rate(const Gputap__LiveProcess *process)
{
	const Gputap__LiveFrames *frames = process->frames;
	return frames && frames->has_per_second ? frames->per_second : NAN;
}

static inline double reading_frame_gpu_ms(const Gputap__LiveProcess *process)
{
	return process->frames && process->frames->has_gpu_ms ? process->frames->gpu_ms : NAN;
}

/* Adds each struct top_row: the busiest first, or the one that holds the most memory. */
void reading_list_rows(const Gputap__Reading *reading, bool by_memory, struct array *rows);

#endif
