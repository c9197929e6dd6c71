/* What Android's compositor says of a stream, beside the times of its frames. */
#ifndef METRICS_DISPLAY_H
#define METRICS_DISPLAY_H

#include <stdbool.h>
#include <stdint.h>

#define DISPLAY_JANK_TYPES 16

/* The bit that says that a frame had no jank. */
#define DISPLAY_NO_JANK 0

struct frames_display {
	const char *layer; /* its name without its ids; NULL unless the platform's tracer gave it */
	bool is_bystander; /* another app's layer drew most, and is taken for the game */
	uint64_t dropped;  /* frames that were drawn and never shown */
	bool has_jank_types;
	uint64_t janks[DISPLAY_JANK_TYPES]; /* frames, by the bits of the frame timeline's JankType
					     */
};

static inline const char *display_jank_key(unsigned bit)
{
	static const char *const keys[DISPLAY_JANK_TYPES] = {
		"none",
		"surfaceflinger_scheduling",
		"prediction_error",
		"display_hal",
		"surfaceflinger_cpu_deadline_missed",
		"surfaceflinger_gpu_deadline_missed",
		"app_deadline_missed",
		"buffer_stuffing",
		"unknown",
		"surfaceflinger_stuffing",
		"dropped",
		"not_animating",
		"app_resynced_jitter",
		"display_off",
		"display_mode_change",
		"display_power_mode_change",
	};
	return keys[bit];
}

#endif
