/*
 * --adb: the control protocol, spoken to a daemon on an Android device through `adb forward`.
 * Functions that return an int return an exit status, and have said what went wrong unless it is 0.
 */
#ifndef CLI_ADB_ADB_H
#define CLI_ADB_ADB_H

#include "cli/connection.h"
#include "cli/destination.h"

/* A macro, so that the build for the device needs nothing else from this folder. */
#ifdef GPUTAP_RECORDER_ONLY
#define USES_ADB(call) false
#else
#define USES_ADB(call) (call_option(call, "adb") != NULL)
#endif

/* Sends the request and reads the first reply, which may be an error. */
int adb_ask(struct connection *connection, const struct call *call, const Gputap__Request *request);

/* As record_in_foreground, but the trace grows on the device and is fetched at the end. */
int adb_record(const struct call *call, Gputap__Settings *settings, struct destination *trace,
	       int *command_status);

/* Undoes what a `record` that lost its device had changed there, once its recording is over. */
int adb_tidy(const struct call *call);

/* Appends the frames that --app left for a trace, if any, to our copy of it. */
int adb_add_frames(const struct call *call, const char *trace_name, const char *path);
void adb_remove_frames(const struct call *call, const char *trace_name);

#endif
