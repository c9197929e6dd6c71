/* The frames that --app leaves in our folder on the device, as TRACE.frames. */
#ifndef CLI_ADB_FRAMES_H
#define CLI_ADB_FRAMES_H

#include "cli/destination.h"

/* The adb target's `add_frames` and `remove_frames`. A trace need not have any. */
bool adb_add_frames(const struct call *call, const char *trace_name, struct destination *copy,
		    struct problem *problem);
void adb_remove_frames(const struct call *call, const char *trace_name);

#endif
