/* Makes what Perfetto recorded beside our daemon, on the same clock, a part of our trace. */
#ifndef CLI_ADB_JOIN_H
#define CLI_ADB_JOIN_H

#include <stdint.h>

#include "cli/destination.h"
#include "metrics/reader/wire.h"

struct join {
	/* Our half has these until then, so Perfetto's are left out. 0 if it lacks them. */
	int64_t frequency_until_ns;
	int64_t total_memory_until_ns;

	bool has_frames; /* set on meeting one of SurfaceFlinger's */
};

/* Appends the whole packets at the start of Perfetto's trace, which WIRE_PADDING must follow. */
bool join_append(struct join *join, const uint8_t *trace, size_t size, struct destination *copy,
		 struct problem *problem);

#endif
