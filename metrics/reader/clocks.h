/* Moves timestamps to CLOCK_BOOTTIME, by the snapshots and defaults that came before them. */
#ifndef METRICS_READER_CLOCKS_H
#define METRICS_READER_CLOCKS_H

#include "metrics/reader/reader.h"

struct clock_reader *clocks_create(void);
void clocks_destroy(struct clock_reader *clocks);

bool clocks_read_snapshot(struct reader *reader, const struct decoded_packet *packet);

/*
 * Returns NO_TIME for a time that is absent, out of range or on an unknown clock. Call it once for
 * each packet, in order, since some clocks count from the packet before.
 */
int64_t clocks_packet_time(struct reader *reader, const struct decoded_packet *packet);

/* Moves a time on a built-in clock. Returns NO_TIME if no snapshot has had that clock. */
int64_t clocks_convert(const struct clock_reader *clocks, uint32_t clock_id, uint64_t time_ns);

/* What to add to a time on a built-in clock. Returns false if no snapshot has had that clock. */
bool clocks_latest_offset(const struct clock_reader *clocks, uint32_t clock_id,
			  uint64_t *offset_ns);

static inline int64_t checked_time(uint64_t time_ns)
{
	return time_ns < TIME_LIMIT_NS ? (int64_t)time_ns : NO_TIME;
}

#endif
