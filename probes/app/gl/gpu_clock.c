#include "probes/app/gl/gpu_clock.h"

#include "base/clock.h"
#include "base/frame.h"
#include "base/util.h"

#define SHORTEST_PERIOD_NS NS_PER_S
#define LONGEST_PERIOD_NS (32 * NS_PER_S)
#define TOLERANCE_NS NS_PER_MS

/* No oscillator is off by more. A larger gain is a jump, or a reading that was held up. */
#define LARGEST_DRIFT 1e-3

/* How far `gpu` is ahead of what the GPU's clock should show at `ns`, by the nearest wrap. */
static int64_t lead_ns(const struct gpu_clock *clock, uint64_t gpu, int64_t ns)
{
	int64_t since_ns = ns - clock->reading_ns;
	int64_t gained_ns = (int64_t)((double)since_ns * clock->drift);
	uint64_t expected = clock->gpu_at_reading + (uint64_t)(since_ns + gained_ns);
	uint64_t lead = (gpu - expected) & clock->mask;
	return (int64_t)(lead > clock->mask / 2 ? lead | ~clock->mask : lead);
}

bool gpu_clock_wants_reading(const struct gpu_clock *clock, int64_t now_ns)
{
	return now_ns - clock->reading_ns >= clock->period_ns;
}

void gpu_clock_add_reading(struct gpu_clock *clock, uint64_t gpu, int64_t now_ns)
{
	double drift = clock->drift + (double)lead_ns(clock, gpu, now_ns) /
					      (double)MAX(now_ns - clock->reading_ns, 1);
	bool is_steady = clock->period_ns > 0 && drift > -LARGEST_DRIFT && drift < LARGEST_DRIFT;
	clock->drift = is_steady ? drift : 0;
	clock->period_ns =
		is_steady ? MIN(2 * clock->period_ns, LONGEST_PERIOD_NS) : SHORTEST_PERIOD_NS;
	clock->gpu_at_reading = gpu;
	clock->reading_ns = now_ns;
}

int64_t gpu_clock_map(struct gpu_clock *clock, uint64_t gpu, int64_t earliest_ns, int64_t latest_ns)
{
	if (clock->period_ns == 0)
		return FRAME_UNKNOWN;
	int64_t delay_ns = lead_ns(clock, gpu, earliest_ns);
	if (delay_ns < -TOLERANCE_NS || delay_ns > latest_ns - earliest_ns + TOLERANCE_NS) {
		clock->period_ns = SHORTEST_PERIOD_NS;
		return FRAME_UNKNOWN;
	}
	return earliest_ns + MAX(delay_ns, 0);
}
