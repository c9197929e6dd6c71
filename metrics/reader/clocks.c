#include "metrics/reader/clocks.h"

#include <stdlib.h>

#include "protos/trace.pb-c.h"

#define BOOTTIME PERFETTO__CLOCK_SNAPSHOT__BUILTIN_CLOCK__BOOTTIME

/* Snapshots are written ahead of the data that they apply to, so the latest is not enough. */
#define KEPT_SNAPSHOTS 32

struct trace_clock {
	uint64_t unit_ns;
	bool is_incremental;
	uint64_t latest; /* what an incremental timestamp adds to */
	size_t snapshot_count;
	struct snapshot {
		uint64_t own_ns, offset_ns;
	} snapshots[KEPT_SNAPSHOTS]; /* oldest first */
};

struct clock_reader {
	struct map clocks;   /* struct trace_clock */
	struct map defaults; /* uint32_t, a clock's id, by sequence */
};

struct clock_reader *clocks_create(void)
{
	return xcalloc(1, sizeof(struct clock_reader));
}

void clocks_destroy(struct clock_reader *clocks)
{
	map_finish(&clocks->clocks, free);
	map_finish(&clocks->defaults, free);
	free(clocks);
}

static struct map_key clock_key(uint32_t sequence_id, uint32_t clock_id)
{
	bool is_scoped_to_sequence = clock_id >= 64 && clock_id < 128;
	return MAP_KEY(clock_id, is_scoped_to_sequence ? sequence_id : 0);
}

static int64_t convert(const struct trace_clock *clock, uint64_t timestamp)
{
	uint64_t own_ns = timestamp * clock->unit_ns;
	size_t i = clock->snapshot_count - 1;
	while (i > 0 && clock->snapshots[i].own_ns > own_ns)
		i--;
	return checked_time(own_ns + clock->snapshots[i].offset_ns);
}

int64_t clocks_convert(const struct clock_reader *clocks, uint32_t clock_id, uint64_t time_ns)
{
	const struct trace_clock *clock = map_find(&clocks->clocks, clock_key(0, clock_id));
	return clock ? convert(clock, time_ns) : NO_TIME;
}

bool clocks_latest_offset(const struct clock_reader *clocks, uint32_t clock_id, uint64_t *offset_ns)
{
	const struct trace_clock *clock = map_find(&clocks->clocks, clock_key(0, clock_id));
	if (clock)
		*offset_ns = clock->snapshots[clock->snapshot_count - 1].offset_ns;
	return clock != NULL;
}

/* When a snapshot was taken, by the best of its clocks that is already known. */
static int64_t snapshot_time(struct reader *reader, uint32_t sequence_id,
			     const Perfetto__ClockSnapshot *snapshot)
{
	int64_t time_ns = NO_TIME;
	for (size_t i = 0; i < snapshot->n_clocks; i++) {
		const Perfetto__ClockSnapshot__Clock *clock = snapshot->clocks[i];
		if (clock->clock_id == BOOTTIME)
			return checked_time(clock->timestamp);
		bool is_primary = clock->clock_id == (uint32_t)snapshot->primary_trace_clock;
		bool is_builtin = clock->clock_id < 64;
		const struct trace_clock *known =
			map_find(&reader->clocks->clocks, clock_key(sequence_id, clock->clock_id));
		int64_t known_ns = known ? convert(known, clock->timestamp) : NO_TIME;
		/* Some systems have no boot clock, and their primary one stands in for it. */
		if (known_ns == NO_TIME && is_primary)
			known_ns = checked_time(clock->timestamp);
		if (known_ns != NO_TIME && (time_ns == NO_TIME || is_builtin))
			time_ns = known_ns;
	}
	return time_ns;
}

static void add_snapshot(struct trace_clock *clock, const Perfetto__ClockSnapshot__Clock *reading,
			 int64_t time_ns)
{
	clock->unit_ns = MAX(reading->unit_multiplier_ns, 1);
	clock->is_incremental = reading->is_incremental;
	clock->latest = reading->timestamp;
	if (clock->snapshot_count == KEPT_SNAPSHOTS)
		memmove(clock->snapshots, clock->snapshots + 1,
			--clock->snapshot_count * sizeof(struct snapshot));
	uint64_t own_ns = reading->timestamp * clock->unit_ns;
	clock->snapshots[clock->snapshot_count++] =
		(struct snapshot){ own_ns, (uint64_t)time_ns - own_ns };
}

bool clocks_read_snapshot(struct reader *reader, const struct decoded_packet *packet)
{
	Perfetto__ClockSnapshot *snapshot =
		store_unpack(reader->run, &perfetto__clock_snapshot__descriptor, packet->payload);
	if (!snapshot)
		return false;
	int64_t time_ns = snapshot_time(reader, packet->sequence_id, snapshot);
	for (size_t i = 0; i < snapshot->n_clocks && time_ns != NO_TIME && reader_is_ok(reader);
	     i++) {
		struct map_key key = clock_key(packet->sequence_id, snapshot->clocks[i]->clock_id);
		add_snapshot(store_enter(reader->run, &reader->clocks->clocks, key,
					 sizeof(struct trace_clock)),
			     snapshot->clocks[i], time_ns);
	}
	store_free_message(snapshot);
	return true;
}

static void read_defaults(struct reader *reader, const struct decoded_packet *packet)
{
	struct map *defaults = &reader->clocks->defaults;
	struct map_key key = MAP_KEY(packet->sequence_id, 0);
	uint32_t *clock_id = map_find(defaults, key);
	if (clock_id)
		*clock_id = 0;

	struct bytes in = packet->defaults;
	for (struct wire_field field; wire_next(&in, &field);) {
		if (field.tag == VARINT(DEFAULTS_CLOCK_ID)) {
			clock_id = store_enter(reader->run, defaults, key, sizeof(*clock_id));
			*clock_id = (uint32_t)field.number;
		}
	}
}

int64_t clocks_packet_time(struct reader *reader, const struct decoded_packet *packet)
{
	if (unlikely(packet->clears_state || packet->defaults.next))
		read_defaults(reader, packet);
	if (!packet->has_timestamp)
		return NO_TIME;
	const uint32_t *given = &packet->clock_id;
	if (*given == 0)
		given = map_find(&reader->clocks->defaults, MAP_KEY(packet->sequence_id, 0));
	uint32_t clock_id = given ? *given : 0;
	if (clock_id == 0 || clock_id == BOOTTIME)
		return checked_time(packet->timestamp);

	struct trace_clock *clock =
		map_find(&reader->clocks->clocks, clock_key(packet->sequence_id, clock_id));
	if (!clock)
		return NO_TIME;
	clock->latest = packet->timestamp + (clock->is_incremental ? clock->latest : 0);
	return convert(clock, clock->latest);
}
