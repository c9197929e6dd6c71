#include "metrics/analyses/change.h"

#define NOTABLE_BUDGET_SHARE 0.15
#define PACING_TOLERANCE 0.005    /* a display's true rate is seldom its nominal one */
#define SPINNING_TOLERANCE 0.0015 /* a limiter's is exact, but may be 29.97 or 59.94 */
#define SLEEPLESS_PERCENT 95
#define LEAST_BUDGET_MS (1000.0 / 120)

bool change_slowed_frames(const struct change *change)
{
	return change_rose(change, INTERVAL) || change_rose(change, GPU_TIME);
}

static double notable_ratio(const struct change *change)
{
	return change->workload->software_driver ? NOTABLE_SOFTWARE_RATIO : NOTABLE_RATIO;
}

bool change_cost_frames(const struct change *change)
{
	/* The rate of an app that had time to spare did not wander with the CPU's speed. */
	const double *before = change->before.of;
	bool had_slack = !thread_is_busy(before) && before[GPU_TIME] < before[INTERVAL] / 2;
	return change->after.of[INTERVAL] >= (had_slack ? NOTABLE_RATIO : notable_ratio(change)) *
						     fmax(before[INTERVAL], FAST_ENOUGH_MS);
}

bool change_hurt_frames(const struct change *change)
{
	const double *before = change->before.of, *after = change->after.of;
	double budget_ms = MAX(LEAST_BUDGET_MS, after[INTERVAL]);
	return change_cost_frames(change) ||
	       (change_ratio(change, GPU_TIME) >= notable_ratio(change) &&
		after[GPU_TIME] - before[GPU_TIME] >= NOTABLE_BUDGET_SHARE * budget_ms);
}

bool change_left_cpu_limiting(const struct change *change)
{
	const double *before = change->before.of, *after = change->after.of;
	/* A software driver's work is on the app's threads, and is no CPU work on a real GPU. */
	bool gpu_has_slack = change->workload->software_driver
				     ? after[GPU_TIME] < after[INTERVAL] / 2
				     : !(gpu_work_ms(after) >= MOST * after[INTERVAL]);
	/* A frame that just misses the display's refresh waits for the whole of the next. */
	bool misses_refresh = frames_are_paced(before) && change_rose(change, INTERVAL) &&
			      thread_work_ms(after) > before[INTERVAL];
	return gpu_has_slack && (thread_is_busy(after) || misses_refresh);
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

/* A timer also counts the GPU's waits, so the busy counter has to agree with it. */
bool gpu_fills_frames(const double *level)
{
	return gpu_is_saturated(level) && level[GPU_TIME] >= MOST * level[INTERVAL];
}

/* A timer also counts the GPU's waits for the CPU, so the busy counter is trusted more. */
double gpu_work_ms(const double *level)
{
	return isnan(level[BUSY]) ? level[GPU_TIME] : level[BUSY] / 100 * level[INTERVAL];
}

static double wanted_core_percent(const double *level)
{
	return level[THREAD_RUNNING] + fmax(level[THREAD_WAITING], 0);
}

bool thread_is_busy(const double *level)
{
	return wanted_core_percent(level) >= BUSY_THREAD_PERCENT;
}

/* Frames tell how long their own thread ran, but not of its waits for a core, or of the others. */
bool threads_are_known(const double *level)
{
	return !isnan(level[THREAD_WAITING]) ||
	       (level[THREAD_RUNNING] < 100 * IDLE_CORES && !(level[CORES_USED] >= MOST));
}

double thread_work_ms(const double *level)
{
	return level[THREAD_RUNNING] / 100 * level[INTERVAL];
}

bool app_fills_its_cores(const double *level)
{
	return level[CORES_USED] >= MOST * level[CORES_ALLOWED];
}

/* A phone throttles by the warmth of its case, which the GPU's own sensor hardly shows. */
bool system_reports_heat(const double *level)
{
	return level[THERMAL_STATUS] >= 1;
}

double display_rate_aimed_at(double interval_ms)
{
	static const double rates[] = { 30, 60, 72, 75, 90, 120, 144, 165, 240 };
	for (size_t i = 0; i < ARRAY_LEN(rates); i++) {
		if (interval_ms * rates[i] / 1000 > 1 - PACING_TOLERANCE)
			return rates[i];
	}
	return NAN;
}

/* An app that waits for neither the display nor a timer is paced only by a limiter that spins. */
bool frames_are_paced(const double *level)
{
	bool never_waits = level[CPU_TIME] >= MOST * level[INTERVAL] &&
			   wanted_core_percent(level) >= SLEEPLESS_PERCENT;
	double excess = level[INTERVAL] * display_rate_aimed_at(level[INTERVAL]) / 1000 - 1;
	return fabs(excess) < (never_waits ? SPINNING_TOLERANCE : PACING_TOLERANCE);
}

bool frames_fall_short(const double *level)
{
	return level[INTERVAL] > FAST_ENOUGH_MS && !frames_are_paced(level);
}
