#include "metrics/residency.h"

#include "metrics/label.h"

#define FEW_FREQUENCIES 17

struct array residency_bands(const struct track *track, size_t band_count)
{
	const struct residency *steps = track->residency.data;
	size_t count = array_count(&track->residency, struct residency);
	int64_t width_khz = 1;
	if (count > FEW_FREQUENCIES && band_count > 0) {
		double range_khz = (double)(steps[count - 1].freq_khz - steps[0].freq_khz);
		width_khz = (int64_t)ceil(round_step(range_khz / (double)band_count));
	}

	struct array bands = { 0 };
	for (size_t i = 0; i < count;) {
		struct band band = { .low_khz = steps[i].freq_khz };
		for (; i < count && steps[i].freq_khz / width_khz == band.low_khz / width_khz;
		     i++) {
			band.high_khz = steps[i].freq_khz;
			band.measured_ns += steps[i].measured_ns;
		}
		if (band.measured_ns > 0)
			array_append(&bands, &band, sizeof(band));
	}
	return bands;
}
