/*
 * What is recorded beside a trace on the device, and joins our copy of it: the frames that a layer
 * leaves in our folder as TRACE.frames, and the half of Android's tracer. A trace need have
 * neither.
 */
#ifndef CLI_ADB_PARTS_H
#define CLI_ADB_PARTS_H

#include "cli/adb/device.h"

struct parts_found {
	bool is_cut_short; /* the daemon's half ends before its recording did */
	bool has_layer_frames;
	bool has_tracer_frames;
};

bool parts_add(struct adb_device *device, const char *trace_name, struct destination *copy,
	       struct parts_found *found, struct problem *problem);

#endif
