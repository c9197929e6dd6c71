#include "cli/top/gauge.h"

#include <string.h>

#include "base/unit.h"
#include "base/util.h"

const struct top_gauge top_gauges[GAUGE_COUNT] = {
	{ "Busy", ROLE_BUSY, ROLE_NONE, 6 },        { "Clock", ROLE_FREQUENCY, ROLE_NONE, 8 },
	{ "Memory", ROLE_MEMORY, ROLE_NONE, 15 },   { "Power", ROLE_POWER, ROLE_POWER_LIMIT, 12 },
	{ "Temp", ROLE_TEMPERATURE, ROLE_NONE, 6 },
};

struct gpu_history {
	uint32_t id;
	struct gauge_history gauges[GAUGE_COUNT];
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

static void shift(struct gauge_history *history, size_t count)
{
	memmove(history->values + count, history->values,
		(GAUGE_HISTORY_LENGTH - count) * sizeof(double));
	for (size_t i = 0; i < count; i++)
		history->values[i] = NAN;
}

struct gauge_history *top_history_of(struct top_history *history, uint32_t gpu_id)
{
	array_for_each(struct gpu_history, gpu, &history->gpus) {
		if (gpu->id == gpu_id)
			return gpu->gauges;
	}
	struct gpu_history *gpu = array_add(&history->gpus, sizeof(*gpu));
	gpu->id = gpu_id;
	for (size_t i = 0; i < GAUGE_COUNT; i++)
		shift(&gpu->gauges[i], GAUGE_HISTORY_LENGTH);
	return gpu->gauges;
}

/* It never falls, so that a graph keeps its scale. */
static void raise_top(struct gauge_history *history, const struct top_gauge *gauge,
		      const Gputap__LiveGpu *gpu, const Gputap__LiveCounter *counter)
{
	double top = fmax(counter ? counter->peak : 0, capacity(gauge, gpu));
	if (roles[gauge->role].unit == UNIT_PERCENT || roles[gauge->role].unit == UNIT_CELSIUS)
		top = 100;
	history->top = fmax(history->top, fmax(top, history->values[0]));
}

void top_history_add(struct top_history *history, const Gputap__Reading *reading, int64_t period_ns)
{
	int64_t slot = MAX(reading->elapsed_ns / period_ns, history->slot);
	for (size_t i = 0; i < reading->n_gpus; i++) {
		const Gputap__LiveGpu *gpu = reading->gpus[i];
		struct gauge_history *past = top_history_of(history, gpu->id);
		for (size_t j = 0; j < GAUGE_COUNT; j++) {
			const Gputap__LiveCounter *counter =
				reading_gpu_counter(gpu, top_gauges[j].role);
			shift(&past[j], (size_t)MIN(slot - history->slot, GAUGE_HISTORY_LENGTH));
			past[j].values[0] = reading_value(counter);
			raise_top(&past[j], &top_gauges[j], gpu, counter);
		}
	}
	history->slot = slot;
}

void top_history_finish(struct top_history *history)
{
	array_finish(&history->gpus);
}
