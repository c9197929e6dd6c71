/*
 * Android's own tracer, Perfetto, which records beside our daemon what only the platform may read.
 * Its session is detached, so it lives in traced and outlasts a restart of adbd. While it or its
 * file exists, TRACE.tracer in our folder names them, so that any later gputap finds them.
 */
#ifndef CLI_ADB_TRACER_H
#define CLI_ADB_TRACER_H

#include "cli/adb/device.h"

/* What is left out of the tracer's half, for as long as the daemon's has it. */
struct tracer_omissions {
	bool frequency;
	bool total_memory;
};

/* `trace_path` is that of the daemon's half, and a duration of 0 is until stopped. */
bool tracer_start(struct adb_device *device, const char *trace_path, int64_t duration_ns,
		  struct tracer_omissions omissions, struct problem *problem);

bool tracer_is_running(struct adb_device *device, const char *trace_name);

/* Ends each session whose other half has ended, and removes those whose other half is gone. */
bool tracer_tidy(struct adb_device *device, struct problem *problem);

/*
 * Ends the session, if the trace has one, and appends its half. Says whether that has frames.
 * The daemon's half goes on until `until_ns`.
 */
bool tracer_join(struct adb_device *device, const char *trace_name, int64_t until_ns,
		 struct destination *copy, bool *has_frames, struct problem *problem);

void tracer_remove(struct adb_device *device, const char *trace_name);

#endif
