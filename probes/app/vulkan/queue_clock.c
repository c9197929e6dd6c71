#include "probes/app/vulkan/queue_clock.h"

#include "base/frame.h"
#include "base/util.h"

void queue_clock_init(struct vulkan_queue_clock *clock, uint32_t bits, double tick_ns)
{
	*clock = (struct vulkan_queue_clock){ .mask = UINT64_MAX >> (64 - bits),
					      .tick_ns = tick_ns };
}

int64_t queue_clock_duration_ns(const struct vulkan_queue_clock *clock, uint64_t begin,
				uint64_t end, int64_t limit_ns)
{
	double ns = (double)((end - begin) & clock->mask) * clock->tick_ns;
	return ns <= (double)limit_ns ? (int64_t)(ns + 0.5) : FRAME_UNKNOWN;
}

/* How long after `earliest_ns` the mapping puts `ticks`, by the nearest wrap. */
static double delay_ns(const struct vulkan_queue_clock *clock, uint64_t ticks, int64_t earliest_ns)
{
	double since_ns = (double)(earliest_ns - clock->last_ns);
	int64_t expected = (int64_t)(since_ns / clock->tick_ns);
	uint64_t lead = (ticks - clock->last_ticks - (uint64_t)expected) & clock->mask;
	if (lead > clock->mask / 2)
		lead |= ~clock->mask;
	return ((double)expected + (double)(int64_t)lead) * clock->tick_ns - since_ns;
}

int64_t queue_clock_place(struct vulkan_queue_clock *clock, uint64_t ticks, int64_t earliest_ns,
			  int64_t latest_ns)
{
	double delay = clock->last_ns ? delay_ns(clock, ticks, earliest_ns) : 0;
	delay = MAX(MIN(delay, (double)(latest_ns - earliest_ns)), 0);
	clock->last_ticks = ticks;
	clock->last_ns = earliest_ns + (int64_t)(delay + 0.5);
	return clock->last_ns;
}
