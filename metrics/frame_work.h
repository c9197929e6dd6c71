/* What the GPU did for the mean frame of an app. */
#ifndef METRICS_FRAME_WORK_H
#define METRICS_FRAME_WORK_H

#include <stdbool.h>

#include "base/role.h"

enum frame_amount {
	AMOUNT_CYCLES,
	AMOUNT_VERTICES,
	AMOUNT_PRIMITIVES,
	AMOUNT_FRAGMENTS,
	AMOUNT_OVERDRAW,
	AMOUNT_READ_BYTES,
	AMOUNT_WRITTEN_BYTES,
	AMOUNT_COUNT,
};

struct frame_amount_info {
	const char *key, *name, *unit;
	enum role role;
};

extern const struct frame_amount_info frame_amounts[AMOUNT_COUNT];

/* Any figure may be NaN. */
struct frame_work {
	bool is_measured; /* only for the apps that the analyses study */
	double of[AMOUNT_COUNT];
	double target_fps;
	double budget_cycles; /* what the GPU's top clock gives a frame at that rate */
};

#endif
