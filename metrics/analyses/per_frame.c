#include "metrics/analyses/per_frame.h"

#include "metrics/analyses/change.h"

double per_frame_amount(const struct workload *app, enum frame_amount amount,
			struct segment segment)
{
	const struct track *track = workload_track(app, 0, frame_amounts[amount].role);
	if (app->software_driver ||
	    (track ? track->series.withholds_mean : amount != AMOUNT_CYCLES))
		return NAN;
	double sum = 0, count = 0;
	for (size_t i = segment.first; i < segment.end; i++) {
		struct tally intervals_ms = grid_bucket(&app->grid, &app->frames->interval_ms, i);
		double value = track ? grid_reading(&app->grid, track, i) : app->values[CYCLES][i];
		if (track && amount != AMOUNT_OVERDRAW)
			value *= tally_mean(intervals_ms) / 1000;
		if (!isnan(value)) {
			sum += value * intervals_ms.weight;
			count += intervals_ms.weight;
		}
	}
	return count > 0 ? sum / count : NAN;
}

struct frame_work per_frame_work(const struct workload *app)
{
	struct segment whole = { 0, app->grid.count };
	struct frame_work work = {
		.is_measured = true,
		.target_fps = display_rate_aimed_at(median_of(app->values[INTERVAL], whole)),
	};
	for (enum frame_amount amount = 0; amount < AMOUNT_COUNT; amount++)
		work.of[amount] = per_frame_amount(app, amount, whole);

	const struct track *clock = workload_track(app, 0, ROLE_FREQUENCY);
	double top_hz = app->top_hz;
	if (clock)
		top_hz = fmax(top_hz, fmax(clock->peak, tally_max(clock->series.total)));
	work.budget_cycles = top_hz > 0 && !app->software_driver ? top_hz / work.target_fps : NAN;
	return work;
}
