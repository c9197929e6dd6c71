#include "metrics/analyses/change.h"

bool change_hurt_frames(const struct change *change)
{
	return !isnan(change->after.of[CPU_TIME]) &&
	       (change_rose(change, INTERVAL) || change_rose(change, GPU_TIME));
}

bool change_has_rival(const struct change *change)
{
	return change->rival.after - change->rival.before >= NOTABLE_RIVAL_PERCENT;
}

bool change_is_entangled(const struct change *change)
{
	const double *after = change->after.of;
	return isnan(after[BUSY]) && change_rose(change, CPU_TIME) &&
	       after[CPU_TIME] >= MOST * after[GPU_TIME];
}

bool gpu_is_saturated(const double *level)
{
	return level[BUSY] >= SATURATED_PERCENT;
}

/* A timer also counts the GPU's waits for the CPU, so the busy counter is the better witness. */
double gpu_work_ms(const double *level)
{
	return isnan(level[BUSY]) ? level[GPU_TIME] : level[BUSY] / 100 * level[INTERVAL];
}
