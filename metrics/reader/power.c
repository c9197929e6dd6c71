#include "metrics/reader/power.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/clock.h"
#include "metrics/reader/gauges.h"

#define MAX_RAILS GAUGE_MAX_INPUTS

/*
 * A full battery on a charger takes turns to fill and drain, and is the only sign of that charger.
 */
#define CHARGER_HOLD_NS (10 * NS_PER_S)

/* A phone that is being traced draws more than 20 mA, so smaller numbers may be milliamperes. */
#define LEAST_REAL_UA 20000

struct rail {
	const struct gauge_spec *subsystem; /* or NULL */
	struct gauge_input in_subsystem, in_total;
	int64_t time_ns; /* of its latest reading, or 0 */
	uint64_t energy_uj;
};

struct battery {
	const char *name; /* of the first, since others are left out; NULL until then */
	struct gauge_input current, power;
	int64_t least_ua, most_ua;
	int64_t charge_uah; /* the latest, or 0 */
	bool has_filled, has_drained;
	int64_t charger_until_ns;
};

struct power_reader {
	struct battery battery;
	struct map rails; /* struct rail, by index */
};

struct power_reader *power_create(void)
{
	return xcalloc(1, sizeof(struct power_reader));
}

void power_destroy(struct power_reader *power)
{
	map_finish(&power->rails, free);
	free(power);
}

static void start_battery(struct reader *reader, struct battery *battery, const char *name)
{
	static const struct gauge_spec current = {
		"Battery current", "A",
		.description = "Out of the battery, while it is not charging."
	};
	static const struct gauge_spec power = {
		NAME_BATTERY_POWER, "W",
		.description = "Out of the battery, while it is not charging."
	};
	battery->name = name;
	gauges_attach(reader, &current, &battery->current);
	gauges_attach(reader, &power, &battery->power);
}

bool power_read_battery(struct reader *reader, const struct decoded_packet *packet)
{
	struct wire_record counters;
	if (!decode_record(packet->payload, &counters) || !reader_note_packet(reader, packet))
		return false;
	struct battery *battery = &reader->power->battery;
	const char *name = store_text(reader->run, counters.bytes[BATTERY_NAME]);
	if (!battery->name)
		start_battery(reader, battery, name);
	if (name != battery->name)
		return true;

	int64_t charge_uah = (int64_t)counters.numbers[BATTERY_CHARGE_UAH];
	if (charge_uah > 0) {
		battery->has_filled |= battery->charge_uah && charge_uah > battery->charge_uah;
		battery->has_drained |= charge_uah < battery->charge_uah;
		battery->charge_uah = charge_uah;
	}
	unsigned field =
		record_has(&counters, BATTERY_CURRENT_UA) ? BATTERY_CURRENT_UA : BATTERY_AVERAGE_UA;
	if (!record_has(&counters, field))
		return true;
	int32_t current_ua = (int32_t)counters.numbers[field];
	battery->least_ua = MIN(battery->least_ua, current_ua);
	battery->most_ua = MAX(battery->most_ua, current_ua);
	struct sorted_event *added = sorter_add(&reader->sorter, EVENT_BATTERY, packet->time_ns);
	added->value = current_ua;
	added->voltage_uv = (int64_t)counters.numbers[BATTERY_VOLTAGE_UV];
	return true;
}

/*
 * A draining battery should report negative microamperes. Some makers turn the sign round, or count
 * milliamperes, which shows where the charge only moves one way.
 */
static double amperes_per_unit(const struct battery *battery)
{
	bool only_drains = battery->has_drained && !battery->has_filled;
	bool only_fills = battery->has_filled && !battery->has_drained;
	bool is_reversed =
		(only_drains && battery->least_ua == 0) || (only_fills && battery->most_ua == 0);
	bool is_milli = only_drains && MAX(battery->most_ua, -battery->least_ua) < LEAST_REAL_UA;
	return (is_reversed ? 1 : -1) * (is_milli ? 1e-3 : 1e-6);
}

void power_replay_battery(struct reader *reader, const struct sorted_event *event)
{
	struct battery *battery = &reader->power->battery;
	double amperes = event->value * amperes_per_unit(battery);
	if (amperes <= 0)
		battery->charger_until_ns = event->time_ns + CHARGER_HOLD_NS;
	if (event->time_ns < battery->charger_until_ns)
		amperes = NAN;
	double volts = event->voltage_uv > 0 ? (double)event->voltage_uv / 1e6 : NAN;
	gauges_put(reader, &battery->current, event->time_ns, amperes);
	gauges_put(reader, &battery->power, event->time_ns, amperes * volts);
}

static struct rail *get_rail(struct reader *reader, uint64_t index)
{
	return store_enter_up_to(reader->run, &reader->power->rails, MAP_KEY(index, 0),
				 sizeof(struct rail), MAX_RAILS);
}

static void describe_rail(struct reader *reader, const struct wire_record *descriptor)
{
	static const struct {
		const char *pattern;
		struct gauge_spec gauge;
	} subsystems[] = {
		{ "gpu*",
		  { NAME_POWER, "W", "Through the GPU's rails.", .is_of_gpu = true,
		    .is_sum = true } },
		{ "cpu*", { "CPU power", "W", "Through the CPUs' rails.", .is_sum = true } },
		{ "display*",
		  { "Display power", "W", "Through the display's rails.", .is_sum = true } },
	};
	struct rail *rail = get_rail(reader, descriptor->numbers[RAIL_INDEX]);
	const char *subsystem = store_text(reader->run, descriptor->bytes[RAIL_SUBSYSTEM]);
	for (size_t i = 0; rail && i < ARRAY_LEN(subsystems); i++) {
		if (fnmatch(subsystems[i].pattern, subsystem, FNM_CASEFOLD) == 0)
			rail->subsystem = &subsystems[i].gauge;
	}
}

/* The power lasts from the reading before to this one, and is unknown from there until the next. */
static void add_power(struct reader *reader, struct gauge_input *input,
		      const struct gauge_spec *gauge, int64_t begin_ns, int64_t end_ns,
		      double watts)
{
	if (!input->gauge)
		gauges_attach(reader, gauge, input);
	gauges_add(reader, input, begin_ns, watts, false);
	gauges_add(reader, input, end_ns, NAN, false);
}

static void read_energy(struct reader *reader, const struct wire_record *reading, int64_t time_ns)
{
	static const struct gauge_spec total = { "Power of all rails", "W",
						 "Through all the rails that are measured.",
						 .is_sum = true };
	if (record_has(reading, RAIL_TIME_MS))
		time_ns = reading->numbers[RAIL_TIME_MS] < TIME_LIMIT_NS / NS_PER_MS
				  ? (int64_t)reading->numbers[RAIL_TIME_MS] * NS_PER_MS
				  : NO_TIME;
	struct rail *rail = get_rail(reader, reading->numbers[RAIL_INDEX]);
	if (!rail || time_ns <= rail->time_ns)
		return;
	reader_note_time(reader, time_ns);
	uint64_t energy_uj = reading->numbers[RAIL_ENERGY_UJ];
	if (rail->time_ns && energy_uj >= rail->energy_uj) {
		double watts = 1000 * (double)(energy_uj - rail->energy_uj) /
			       (double)(time_ns - rail->time_ns);
		add_power(reader, &rail->in_total, &total, rail->time_ns, time_ns, watts);
		if (rail->subsystem)
			add_power(reader, &rail->in_subsystem, rail->subsystem, rail->time_ns,
				  time_ns, watts);
	}
	rail->time_ns = time_ns;
	rail->energy_uj = energy_uj;
}

bool power_read_rails(struct reader *reader, const struct decoded_packet *packet)
{
	struct bytes in = packet->payload;
	for (struct wire_field field; wire_next(&in, &field) && reader_is_ok(reader);) {
		struct wire_record record;
		if (!decode_record(field.bytes, &record))
			return false;
		if (field.tag == BYTES(RAILS_DESCRIPTOR))
			describe_rail(reader, &record);
		else if (field.tag == BYTES(RAILS_ENERGY))
			read_energy(reader, &record, packet->time_ns);
	}
	return in.next == in.end;
}
