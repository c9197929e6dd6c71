#include "metrics/quantity.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/clock.h"
#include "base/util.h"

#define LADDER_STEPS 6

/* Units that are multiples of one another. A value moves along its ladder to fit. */
static const struct ladder {
	double step;
	bool is_for_rates_too;
	const char *units[LADDER_STEPS];
} ladders[] = {
	{ 1024, false, { "B", "KiB", "MiB", "GiB", "TiB", "PiB" } },
	{ 1000, true, { "B", "KB", "MB", "GB", "TB", "PB" } },
	{ 1000, true, { "bit", "Kb", "Mb", "Gb", "Tb", "Pb" } },
	{ 1000, true, { "Hz", "KHz", "MHz" } },
	{ 1000, true, { "ns", "us", "ms", "s" } },
	{ 1000, true, { "mW", "W", "kW" } },
};

static bool climb(const struct ladder *ladder, double largest, const char *unit,
		  struct scale *scale)
{
	size_t length = strcspn(unit, "/");
	if (unit[length] && !ladder->is_for_rates_too)
		return false;
	for (size_t i = 0; i < LADDER_STEPS && ladder->units[i]; i++) {
		if (strlen(ladder->units[i]) != length ||
		    memcmp(ladder->units[i], unit, length) != 0)
			continue;
		for (; i + 1 < LADDER_STEPS && ladder->units[i + 1] &&
		       largest / scale->divisor >= ladder->step;
		     i++)
			scale->divisor *= ladder->step;
		for (; i > 0 && largest > 0 && largest / scale->divisor < 1; i--)
			scale->divisor /= ladder->step;
		format_into(scale->unit, sizeof(scale->unit), "%s%s", ladder->units[i],
			    unit + length);
		return true;
	}
	return false;
}

struct scale quantity_scale(double largest, const char *unit)
{
	struct scale scale = { .divisor = 1 };
	largest = isfinite(largest) ? fabs(largest) : 0;
	for (size_t i = 0; i < ARRAY_LEN(ladders); i++) {
		if (climb(&ladders[i], largest, unit, &scale))
			return scale;
	}

	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P" };
	size_t i = 0;
	for (; largest >= 1e4 && i + 1 < ARRAY_LEN(prefixes) && largest / scale.divisor >= 1000;
	     i++)
		scale.divisor *= 1000;
	const char *space = i > 0 && unit[0] && unit[0] != '/' ? " " : "";
	format_into(scale.unit, sizeof(scale.unit), "%s%s%s", prefixes[i], space, unit);
	return scale;
}

struct pretty pretty_number(double value)
{
	struct pretty result = { "-" };
	double size = fabs(value);
	if (isfinite(value))
		format_into(result.text, sizeof(result.text),
			    size >= 99.95 && size < 1e9 ? "%.0f" : "%.3g", value + 0.0);
	return result;
}

struct pretty pretty_quantity(double value, const char *unit)
{
	struct scale scale = quantity_scale(value, unit);
	struct pretty result = pretty_number(value / scale.divisor);
	size_t length = strlen(result.text);
	if (isfinite(value) && scale.unit[0])
		format_into(result.text + length, sizeof(result.text) - length, " %s", scale.unit);
	return result;
}

struct process_label process_label(const char *name, int32_t pid)
{
	struct process_label label;
	if (name)
		format_into(label.text, sizeof(label.text), "%.128s (%d)", name, (int)pid);
	else
		format_into(label.text, sizeof(label.text), "pid %d", (int)pid);
	return label;
}

struct pretty pretty_moment(int64_t offset_ns, int64_t trace_duration_ns)
{
	int decimals = trace_duration_ns < 3 * NS_PER_S ? 3 : trace_duration_ns < 120 * NS_PER_S;
	int64_t step_ns = decimals == 3 ? NS_PER_MS : decimals ? NS_PER_S / 10 : NS_PER_S;
	int64_t rounded_ns = (MAX(offset_ns, 0) + step_ns / 2) / step_ns * step_ns;
	long long minutes = rounded_ns / (60 * NS_PER_S);
	double seconds = (double)(rounded_ns % (60 * NS_PER_S)) / 1e9;
	int width = decimals ? decimals + 3 : 2;

	struct pretty result;
	if (minutes < 60)
		format_into(result.text, sizeof(result.text), "%lld:%0*.*f", minutes, width,
			    decimals, seconds);
	else
		format_into(result.text, sizeof(result.text), "%lld:%02lld:%0*.*f", minutes / 60,
			    minutes % 60, width, decimals, seconds);
	return result;
}

double round_step(double least)
{
	static const double steps[] = { 1, 2, 2.5, 5, 10 };
	double power = pow(10, floor(log10(least)));
	size_t i = 0;
	while (i + 1 < ARRAY_LEN(steps) && steps[i] * power < least)
		i++;
	return steps[i] * power;
}
