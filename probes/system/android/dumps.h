/*
 * What SurfaceFlinger and the thermal service print. Apps choose part of it, such as layers' names.
 */
#ifndef PROBES_SYSTEM_ANDROID_DUMPS_H
#define PROBES_SYSTEM_ANDROID_DUMPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "probes/sample.h"

#define LAYER_NAME_MAX 511

/* An app's layer that may have frames. */
struct layer_line {
	char name[LAYER_NAME_MAX + 1];
	char package[PROCESS_NAME_MAX + 1];
	char label[LAYER_NAME_MAX + 1]; /* the part of the name that outlasts a new surface */
	bool is_surface_view;           /* and not a window */
};

/* Takes a line of `SurfaceFlinger --list`. False for any other kind of layer. */
bool dump_parse_layer(const char *line, struct layer_line *layer);

#define HISTORY_MAX_FRAMES 127
#define PRESENT_UNKNOWN INT64_C(0)

struct layer_history {
	int64_t refresh_ns;
	/* It has the layer's own latest 127 frames. Otherwise it covers the display's latest 64. */
	bool is_the_layers_own;
	bool has_pending; /* a frame after those below is on its way to the screen */
	size_t count;
	int64_t presents_ns[HISTORY_MAX_FRAMES]; /* rising, on CLOCK_MONOTONIC, or PRESENT_UNKNOWN
						  */
};

/* Takes the output of `SurfaceFlinger --latency NAME`. False if it is something else. */
bool dump_parse_history(const char *text, struct layer_history *history);

/* Each is NaN if the dump lacks it. */
struct thermal_dump {
	double status;
	double gpu_celsius; /* these two are of the hottest sensor of their kind */
	double skin_celsius;
};

/* Takes the output of `thermalservice`. */
struct thermal_dump dump_parse_thermal(const char *text);

#endif
