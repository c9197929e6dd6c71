/*
 * The verdicts. A figure is wrong only if it is outside its range by more than all that could have
 * disturbed it, and in between it is not judged. Each function adds to an array of struct check.
 */
#ifndef CLI_SELFTEST_JUDGE_H
#define CLI_SELFTEST_JUDGE_H

#include "cli/selftest/load.h"

void judge_timers(const struct load *load, struct array *checks);
void judge_cost(const struct load *load, struct array *checks);
void judge_counters(const struct load *load, const struct run *run, int32_t gpu_id,
		    struct array *checks);

/* How busy the GPU was without the load, in percent, or NaN. */
double judge_idle_busy(const struct load *load, const struct run *run, int32_t gpu_id);

#endif
