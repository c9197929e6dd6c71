/* What the recorder and the reader must agree on about Android. */
#ifndef BASE_ANDROID_H
#define BASE_ANDROID_H

#include <stdbool.h>

#include "base/clock.h"

#define PACKAGE_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"

/* A window that draws only when it changes pauses all the time. One with such a run is a game's. */
#define WINDOW_PAUSE_NS (200 * NS_PER_MS)
#define GAME_RUN_FRAMES 600

/* A thermal sensor that is powered down reads 0 or less, and one that failed reads NaN. */
static inline bool sensor_is_working(double celsius)
{
	return celsius > 0 && celsius < 200;
}

#endif
