#include "metrics/findings/verdict.h"

/* A part that takes this much of a whole is what sets it. */
#define MOST 0.85
#define FULL_PERCENT 95
#define NOTABLE_RIVAL_PERCENT 15

bool change_has_rival(const struct change *change)
{
	return change->rival.after - change->rival.before >= NOTABLE_RIVAL_PERCENT;
}

bool change_is_at_power_limit(const struct change *change)
{
	return change->after.of[POWER] >= 0.95 * change->after.of[POWER_LIMIT];
}

bool change_raised_power_flag(const struct change *change)
{
	return change->after.of[POWER_THROTTLING] >= 50 &&
	       !(change->before.of[POWER_THROTTLING] >= 50);
}

bool change_is_entangled(const struct change *change)
{
	const double *after = change->after.of;
	return isnan(after[BUSY]) && change_rose(change, CPU_TIME) &&
	       after[CPU_TIME] >= MOST * after[GPU_TIME];
}

static bool is_saturated(const double *level)
{
	return level[BUSY] >= SATURATED_PERCENT;
}

/* A timer also counts the GPU's waits for the CPU, so the busy counter is the better witness. */
static double gpu_work_ms(const double *level)
{
	return isnan(level[BUSY]) ? level[GPU_TIME] : level[BUSY] / 100 * level[INTERVAL];
}

static bool gpu_waits_for_cpu(const double *level)
{
	return gpu_work_ms(level) < MOST * level[CPU_TIME];
}

/* A governor can keep a slow clock nearly full, so without frames a full GPU is not enough. */
static bool is_slowed_under_load(const struct change *change)
{
	const double *before = change->before.of, *after = change->after.of;
	bool has_reason = after[TEMPERATURE] >= HOT_CELSIUS || change_is_at_power_limit(change) ||
			  change_raised_power_flag(change);
	return after[BUSY] >= FULL_PERCENT && (has_reason || before[BUSY] >= FULL_PERCENT);
}

/* A throttle flag is never enough, since some firmware leaves it set: the clock has to fall. */
static bool is_throttled(const struct change *change)
{
	const double *after = change->after.of;
	bool is_under_limit = after[FREQUENCY] < MOST * after[FREQUENCY_LIMIT];
	if (change_clock_fell(change, FREQUENCY_LIMIT) && !is_under_limit &&
	    (isnan(after[FREQUENCY]) || change_clock_fell(change, FREQUENCY)))
		return true;

	/* A governor lowers the clock only with time to spare, so frames keep their pace. */
	if (!change_clock_fell(change, FREQUENCY))
		return false;
	if (isnan(after[INTERVAL]))
		return is_slowed_under_load(change);
	return change_ratio(change, INTERVAL) >= NOTABLE_CLOCK_RATIO &&
	       gpu_work_ms(after) >= MOST * after[INTERVAL];
}

static bool is_crowded_out(const struct change *change)
{
	const double *before = change->before.of, *after = change->after.of;
	if (change->rival.track)
		return change_has_rival(change);

	/* With no word on other processes: the GPU is full, and more and more not with this app. */
	double unexplained_before = before[BUSY] - 100 * before[GPU_TIME] / before[INTERVAL];
	double unexplained_after = after[BUSY] - 100 * after[GPU_TIME] / after[INTERVAL];
	return is_saturated(after) &&
	       unexplained_after - fmax(unexplained_before, 0) >= NOTABLE_RIVAL_PERCENT;
}

static bool became_cpu_bound(const struct change *change)
{
	/* A frame that just misses the display's refresh waits for the whole of the next. */
	const double *after = change->after.of;
	bool sets_pace = after[CPU_TIME] >= MOST * after[INTERVAL] ||
			 after[CPU_TIME] > change->before.of[INTERVAL];
	return change_rose(change, INTERVAL) && change_rose(change, CPU_TIME) && sets_pace &&
	       gpu_waits_for_cpu(after);
}

static bool has_more_work(const struct change *change)
{
	double busy_cycles = gpu_work_ms(change->after.of) / gpu_work_ms(change->before.of) *
			     change_ratio(change, FREQUENCY);
	return change_rose(change, CYCLES) && !(busy_cycles < NOTABLE_CLOCK_RATIO) &&
	       !change_is_entangled(change);
}

enum cause verdict_on_change(const struct change *change)
{
	const double *after = change->after.of;
	if (is_throttled(change))
		return CAUSE_THROTTLING;
	if (isnan(after[CPU_TIME])) {
		bool lost_share = change_ratio(change, OWN_BUSY) <= 1 / NOTABLE_RATIO;
		bool is_full = is_saturated(after) ||
			       after[OWN_BUSY] + change->rival.after >= SATURATED_PERCENT;
		return lost_share && is_full && after[OWN_BUSY] > 0 && change_has_rival(change)
			       ? CAUSE_OTHER_PROCESS
			       : CAUSE_NONE;
	}

	bool is_slower = change_rose(change, INTERVAL);
	if (!is_slower && !change_rose(change, GPU_TIME))
		return CAUSE_NONE;
	if (became_cpu_bound(change))
		return CAUSE_CPU_BOUND;
	if (is_crowded_out(change))
		return CAUSE_OTHER_PROCESS;
	if (has_more_work(change))
		return CAUSE_MORE_WORK;
	bool is_saving_power = !is_slower && change_clock_fell(change, FREQUENCY);
	return is_saving_power ? CAUSE_NONE : CAUSE_UNKNOWN;
}

/* Waiting for a display or a frame limiter can fall inside the time that is measured as work. */
static bool is_paced(double interval_ms)
{
	static const double rates[] = { 30, 60, 72, 75, 90, 120, 144, 165, 240 };
	for (size_t i = 0; i < ARRAY_LEN(rates); i++) {
		if (fabs(interval_ms * rates[i] / 1000 - 1) < 0.005)
			return true;
	}
	return false;
}

enum cause verdict_on_steady_run(const struct change *run)
{
	const double *level = run->after.of;
	if (isnan(level[INTERVAL]) || is_paced(level[INTERVAL]))
		return CAUSE_NONE;
	if (is_saturated(level) && change_has_rival(run))
		return CAUSE_OTHER_PROCESS;
	if (is_saturated(level) && level[GPU_TIME] >= MOST * level[INTERVAL])
		return CAUSE_GPU_BOUND;
	if (level[CPU_TIME] >= MOST * level[INTERVAL] && gpu_waits_for_cpu(level))
		return CAUSE_CPU_BOUND;
	return CAUSE_NONE;
}
