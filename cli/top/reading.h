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

/* Adds each struct top_row, the busiest first. */
void reading_list_rows(const Gputap__Reading *reading, struct array *rows);

#endif
