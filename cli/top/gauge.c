#include "cli/top/gauge.h"

#include "base/unit.h"
#include "base/util.h"

const struct top_gauge top_gauges[GAUGE_COUNT] = {
	{ "Busy", ROLE_BUSY, ROLE_NONE, 6 },        { "Clock", ROLE_FREQUENCY, ROLE_NONE, 8 },
	{ "Memory", ROLE_MEMORY, ROLE_NONE, 15 },   { "Power", ROLE_POWER, ROLE_POWER_LIMIT, 12 },
	{ "Temp", ROLE_TEMPERATURE, ROLE_NONE, 6 },
};

/* NaN if it has none. */
static double capacity(const struct top_gauge *gauge, const Gputap__LiveGpu *gpu)
{
	if (gauge->role == ROLE_MEMORY && gpu->has_memory_bytes)
		return (double)gpu->memory_bytes;
	return gauge->limit_role ? reading_value(reading_gpu_counter(gpu, gauge->limit_role)) : NAN;
}

struct pretty gauge_text(const struct top_gauge *gauge, const Gputap__LiveGpu *gpu)
{
	const Gputap__LiveCounter *counter = reading_gpu_counter(gpu, gauge->role);
	double value = reading_value(counter), most = capacity(gauge, gpu);
	if (isnan(value) || isnan(most))
		return pretty_quantity(round(value * 10) / 10, counter ? counter->unit : "");
	struct scale scale = quantity_scale(most, counter->unit);
	struct pretty result;
	format_into(result.text, sizeof(result.text), "%s / %s",
		    pretty_number(round(value / scale.divisor * 100) / 100).text,
		    pretty_quantity(most, counter->unit).text);
	return result;
}

double gauge_top(const struct top_gauge *gauge, const Gputap__LiveGpu *gpu)
{
	const Gputap__LiveCounter *counter = reading_gpu_counter(gpu, gauge->role);
	if (roles[gauge->role].unit == UNIT_PERCENT || roles[gauge->role].unit == UNIT_CELSIUS)
		return 100;
	return fmax(counter && counter->has_peak ? counter->peak : NAN, capacity(gauge, gpu));
}
