/* The GPU ran more slowly than its work asked for. */
#include "metrics/analyses/analysis.h"
#include "metrics/analyses/wording.h"

#define FULL_PERCENT 95

/* Below this, heat is not blamed, whatever the driver's flags say. */
#define HOT_CELSIUS 70

static bool is_at_power_limit(const struct change *change)
{
	return change->after.of[POWER] >= 0.95 * change->after.of[POWER_LIMIT];
}

static bool raised_power_flag(const struct change *change)
{
	return change->after.of[POWER_THROTTLING] >= 50 &&
	       !(change->before.of[POWER_THROTTLING] >= 50);
}

/* A governor can keep a slow clock nearly full, so without frames a full GPU is not enough. */
static bool is_slowed_under_load(const struct change *change)
{
	const double *before = change->before.of, *after = change->after.of;
	bool has_reason = after[TEMPERATURE] >= HOT_CELSIUS || is_at_power_limit(change) ||
			  raised_power_flag(change);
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

/* The temperature drops once the clock has, so the one that counts is that of the moment. */
static double temperature_at_change(const struct change *change)
{
	size_t first = change->before.segment.end - 1, last = change->after.segment.first;
	double celsius = NAN;
	for (size_t i = first - (first > 0); i <= last + 1 && i < change->workload->grid.count; i++)
		celsius = fmax(celsius, change->workload->values[TEMPERATURE][i]);
	return celsius;
}

static void say_throttling(struct finding *finding, const struct change *change)
{
	double celsius = temperature_at_change(change);
	if (change_clock_fell(change, FREQUENCY_LIMIT))
		finding_say(finding, "the frequency limit fell %s",
			    pretty_span(change, FREQUENCY_LIMIT).text);
	else
		finding_say(finding, "the frequency fell %s under full load",
			    pretty_span(change, FREQUENCY).text);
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

	if (is_at_power_limit(change))
		finding_say(finding, " This is throttling at the power limit of %s.",
			    pretty_level(change, POWER_LIMIT).text);
	else if (raised_power_flag(change))
		finding_say(finding, " This is throttling, which the driver puts down to power.");
	else if (celsius >= HOT_CELSIUS)
		finding_say(finding, " This is throttling, most likely for heat.");
	else
		finding_say(finding, " This is throttling; the data cannot tell why.");
}

const struct analysis throttling_analysis = {
	.kind = "throttling",
	.of_change = { is_throttled, say_throttling },
	.is_about_gpu = true,
};
