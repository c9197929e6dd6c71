#include "metrics/reader/thermal.h"

#include <stdlib.h>

#include "base/android.h"
#include "metrics/reader/gauges.h"

#define MAX_SENSORS 4096

struct sensor_kind {
	const char *patterns[6];
	struct gauge_spec gauge;
};

/* The first match counts. Each table ends with a row that has no name. */
static const struct sensor_kind zones[] = {
	{ { "gpu*", "g3d*", "mali*" },
	  { NAME_TEMPERATURE, "C", "The hottest of the GPU's zones.", .is_of_gpu = true } },
	{ { "cpu*", "big", "mid", "little" },
	  { "CPU temperature", "C", .description = "The hottest of the CPUs' zones." } },
	{ { "*skin*" },
	  { "Skin temperature", "C", .description = "The hottest of the case's zones." } },
	{ { "battery" }, { "Battery temperature", "C", .description = "The battery's zone." } },
	{ .gauge.name = NULL },
};

static const struct sensor_kind coolers[] = {
	{ { "*gpu*", "*kgsl*", "*mali*", "*g3d*" },
	  { NAME_THERMAL_THROTTLING, "%", "The share of the time that heat capped the clock.",
	    .is_of_gpu = true } },
	{ { "*cpufreq*" },
	  { "CPU thermal throttling", "%",
	    .description = "The share of the time that heat capped a cluster's clock." } },
	{ .gauge.name = NULL },
};

void thermal_finish(struct reader *reader)
{
	map_finish(&reader->thermal_sensors, free);
}

static const struct gauge_spec *gauge_of(const struct sensor_kind *kinds, const char *name)
{
	for (; kinds->gauge.name; kinds++) {
		if (matches_any_glob(name, kinds->patterns))
			return &kinds->gauge;
	}
	return NULL;
}

static void add_reading(struct reader *reader, const struct sensor_kind *kinds, struct bytes name,
			int64_t time_ns, double value, bool is_from_ftrace)
{
	struct map *sensors = &reader->thermal_sensors;
	struct map_key key = store_text_key(name);
	key.a = kinds == zones;
	struct gauge_input *sensor = map_find(sensors, key);
	if (!sensor && map_count(sensors) < MAX_SENSORS) {
		sensor = store_enter(reader->run, sensors, key, sizeof(*sensor));
		const struct gauge_spec *gauge = gauge_of(kinds, store_text(reader->run, name));
		if (gauge)
			gauges_attach(reader, gauge, sensor);
	}
	if (sensor && sensor->gauge)
		gauges_add(reader, sensor, time_ns, value, is_from_ftrace);
}

static double checked_celsius(double celsius)
{
	return sensor_is_working(celsius) ? celsius : NAN;
}

void thermal_read_temperature(struct reader *reader, const struct wire_record *zone,
			      int64_t time_ns)
{
	double celsius = (int32_t)zone->numbers[TEMPERATURE_MILLICELSIUS] / 1000.0;
	add_reading(reader, zones, zone->bytes[TEMPERATURE_ZONE], time_ns, checked_celsius(celsius),
		    true);
}

void thermal_read_cooling(struct reader *reader, const struct wire_record *cooler, int64_t time_ns)
{
	add_reading(reader, coolers, cooler->bytes[COOLING_TYPE], time_ns,
		    cooler->numbers[COOLING_TARGET] ? 100 : 0, true);
}

bool thermal_read_polled_zone(struct reader *reader, struct bytes zone, int64_t time_ns)
{
	struct wire_record polled;
	if (!decode_record(zone, &polled))
		return false;
	add_reading(reader, zones, polled.bytes[POLLED_ZONE_TYPE], time_ns,
		    checked_celsius((double)polled.numbers[POLLED_ZONE_CELSIUS]), false);
	return true;
}
