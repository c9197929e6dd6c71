/* An Android app's frames never pass through the daemon, so they join the trace afterwards. */
#ifndef CLI_ADB_MERGE_H
#define CLI_ADB_MERGE_H

#include <stdint.h>

#include "base/array.h"

/* Appends those between the two times, from the layer's file. Returns 0 or -errno. */
int merge_frames(const char *trace_path, const struct array *file, int64_t begin_ns,
		 int64_t end_ns);

#endif
