/* The GPU ran more slowly than its work asked for. */
#include "metrics/analyses/wording.h"

#define FULL_PERCENT 95

/* Below this, heat is not blamed, whatever the driver's flags say. */
#define HOT_CELSIUS 70

/* From here up, makers lower the clock, so heat is a reason even without a flag. */
#define VERY_HOT_CELSIUS 85

/* With less to do than this, a governor lowers the clock by itself. */
#define LOADED_PERCENT 50

static bool is_at_power_limit(const struct change *change)
{
	return change->after.of[POWER] >= 0.95 * change->after.of[POWER_LIMIT];
}

static bool raised_power_flag(const struct change *change)
{
	return change->after.of[POWER_THROTTLING] >= 50 &&
	       !(change->before.of[POWER_THROTTLING] >= 50);
}

static bool is_flagged_hot(const double *level)
{
	return level[THERMAL_THROTTLING] >= 50 && level[TEMPERATURE] >= HOT_CELSIUS;
}

/* A GPU that waits for the CPU part of the time is slowed by a lower clock all the same. */
static bool is_forced_down(const struct change *change)
{
	const double *after = change->after.of;
	bool has_strong_reason = is_flagged_hot(after) || after[TEMPERATURE] >= VERY_HOT_CELSIUS ||
				 system_reports_heat(after) || raised_power_flag(change);
	if (isnan(after[BUSY]))
		return has_strong_reason && change_rose(change, INTERVAL) && !thread_is_busy(after);

	/* A GPU that just misses the display's refresh is idle until the next one. */
	bool has_as_much_to_do = change_ratio(change, BUSY) > 1 / NOTABLE_RATIO ||
				 gpu_work_ms(after) > change->before.of[INTERVAL];
	return has_strong_reason && after[BUSY] >= LOADED_PERCENT && has_as_much_to_do;
}

/* A governor can keep a slow clock nearly full, so without frames a full GPU is not enough. */
static bool is_slowed_under_load(const struct change *change)
{
	const double *before = change->before.of, *after = change->after.of;
	bool has_reason = after[TEMPERATURE] >= HOT_CELSIUS || is_at_power_limit(change) ||
			  raised_power_flag(change);
	return after[BUSY] >= FULL_PERCENT && (has_reason || before[BUSY] >= FULL_PERCENT);
}

static bool lost_frames(const struct change *change)
{
	return change_ratio(change, INTERVAL) >= NOTABLE_CLOCK_RATIO;
}

static bool matters(const struct change *change)
{
	return isnan(change->after.of[INTERVAL]) || lost_frames(change) ||
	       change_hurt_frames(change);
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
	if (is_forced_down(change))
		return true;
	if (isnan(after[INTERVAL]))
		return is_slowed_under_load(change);
	return lost_frames(change) && gpu_work_ms(after) >= MOST * after[INTERVAL];
}

static bool is_capped(const struct change *whole)
{
	const double *level = whole->after.of;
	return level[FREQUENCY_LIMIT] < MOST * whole->workload->top_hz &&
	       !(level[FREQUENCY] < MOST * level[FREQUENCY_LIMIT]);
}

/* With no fall to show, the cap must be under the GPU's top clock, or heat must back the flag. */
static bool was_throttled(const struct change *whole)
{
	const double *level = whole->after.of;
	double top_hz = whole->workload->top_hz;
	bool keeps_pace = level[INTERVAL] <= FAST_ENOUGH_MS || frames_are_paced(level);
	if (keeps_pace ? !gpu_is_saturated(level) : level[BUSY] < LOADED_PERCENT)
		return false;
	if (is_capped(whole))
		return level[BUSY] >= 100 * MOST;
	if (!is_flagged_hot(level) || isnan(level[FREQUENCY]))
		return false;
	if (level[TEMPERATURE] >= VERY_HOT_CELSIUS)
		return !(level[FREQUENCY] >= MOST * top_hz);
	return level[FREQUENCY] < MOST * top_hz && gpu_is_saturated(level);
}

/* The temperature drops once the clock has, so the one that counts is that of the moment. */
static double temperature_at_change(const struct change *change)
{
	size_t first = change->before.segment.end - 1, last = change->after.segment.first;
	double celsius = NAN;
	for (size_t i = first - (first > 0); i <= last + 1 && i < change->workload->grid.count; i++)
		celsius = fmax(celsius, change->workload->values[TEMPERATURE][i]);
	return celsius;
}

static void say_reason(struct finding *finding, const struct change *change, double celsius)
{
	finding->advice = "Try a higher power limit, or a cap on the frame rate.";
	if (is_at_power_limit(change)) {
		finding_say(finding, " This is throttling at the power limit of %s.",
			    pretty_level(change, POWER_LIMIT).text);
	} else if (raised_power_flag(change)) {
		finding_say(finding, " This is throttling, which the driver puts down to power.");
	} else if (celsius >= HOT_CELSIUS || system_reports_heat(change->after.of)) {
		finding_say(finding,
			    celsius >= HOT_CELSIUS
				    ? " This is throttling, most likely for heat."
				    : " This is throttling, which Android puts down to heat.");
		finding->advice =
			"Try better cooling, or a cap on the frame rate to make less heat.";
	} else {
		finding_say(finding, " This is throttling; the data cannot tell why.");
		finding->advice = "Check for a power-saving mode, a low battery or a hot case.";
	}
}

static void say_was_throttled(struct finding *finding, const struct change *whole)
{
	const double *level = whole->after.of;
	if (is_capped(whole))
		finding_say(finding, "was held back throughout: the frequency limit was %s",
			    pretty_level(whole, FREQUENCY_LIMIT).text);
	else
		finding_say(finding,
			    "was held back throughout: the driver kept the frequency to %s",
			    pretty_level(whole, FREQUENCY).text);
	if (!isnan(whole->workload->top_hz))
		finding_say(finding, " of a possible %s",
			    pretty_quantity(whole->workload->top_hz, "Hz").text);
	if (!isnan(level[TEMPERATURE]))
		finding_say(finding, " at %.0f C", level[TEMPERATURE]);
	if (!isnan(level[BUSY]))
		finding_say(finding, ", with the GPU %s busy", pretty_level(whole, BUSY).text);
	finding_say(finding, ".");
	say_reason(finding, whole, level[TEMPERATURE]);
}

static void say_throttling(struct finding *finding, const struct change *change)
{
	double celsius = temperature_at_change(change);
	if (change_clock_fell(change, FREQUENCY_LIMIT))
		finding_say(finding, "the frequency limit fell %s",
			    pretty_span(change, FREQUENCY_LIMIT).text);
	else
		finding_say(finding, "the frequency fell %s under %sload",
			    pretty_span(change, FREQUENCY).text,
			    gpu_is_saturated(change->after.of) ? "full " : "");
	if (!isnan(celsius))
		finding_say(finding, " at %.0f C", celsius);
	if (change_ratio(change, GPU_TIME) >= NOTABLE_CLOCK_RATIO) {
		finding_say(finding, "; GPU time per frame rose %s",
			    pretty_span(change, GPU_TIME).text);
		say_cycles(finding, change);
	} else if (change_rose(change, BUSY)) {
		finding_say(finding, "; GPU busy rose %s", pretty_span(change, BUSY).text);
	}
	finding_say(finding, ".");
	say_frame_rate(finding, change);
	say_reason(finding, change, celsius);
}

const struct analysis throttling_analysis = {
	.kind = "throttling",
	.headline = "a throttled GPU",
	.of_change = { is_throttled, say_throttling },
	.of_steady_run = { was_throttled, say_was_throttled },
	.matters = matters,
	.subject = ABOUT_GPU,
};
