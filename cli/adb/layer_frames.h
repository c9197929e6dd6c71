/* An Android app's frames never pass through the daemon, so they join the trace afterwards. */
#ifndef CLI_ADB_LAYER_FRAMES_H
#define CLI_ADB_LAYER_FRAMES_H

#include "cli/destination.h"

/* Appends those between the two times, from the layer's file. */
bool layer_frames_append(const struct array *file, int64_t begin_ns, int64_t end_ns,
			 struct destination *copy, struct problem *problem);

#endif
