/*
 * Maps a queue's timestamps, which wrap and drift, to the trace clock. Every timestamp is known to
 * lie between two times, and the mapping moves just far enough to keep it there. So it works on
 * drivers that cannot calibrate, and a calibration is merely a timestamp with narrow bounds.
 */
#ifndef PROBES_APP_VULKAN_QUEUE_CLOCK_H
#define PROBES_APP_VULKAN_QUEUE_CLOCK_H

#include <stdint.h>

struct vulkan_queue_clock {
	uint64_t mask;
	double tick_ns;
	uint64_t last_ticks;
	int64_t last_ns; /* 0 until the first timestamp */
};

/* `bits` is from 1 to 64. */
void queue_clock_init(struct vulkan_queue_clock *clock, uint32_t bits, double tick_ns);

/* Returns FRAME_UNKNOWN if that is more than `limit_ns`, as it is when `end` comes first. */
int64_t queue_clock_duration_ns(const struct vulkan_queue_clock *clock, uint64_t begin,
				uint64_t end, int64_t limit_ns);

int64_t queue_clock_place(struct vulkan_queue_clock *clock, uint64_t ticks, int64_t earliest_ns,
			  int64_t latest_ns);

#endif
