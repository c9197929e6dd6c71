/* The functions of the target that --adb chooses. cli/target.h says what each is for. */
#ifndef CLI_ADB_TARGET_H
#define CLI_ADB_TARGET_H

#include "cli/target.h"

bool adb_ask(struct connection *connection, const struct call *call, const Gputap__Request *request,
	     struct problem *problem);

/* The trace grows on the device, and is fetched at the end. */
bool adb_record(const struct call *call, Gputap__Settings *settings, struct destination *trace,
		struct command_run *command, struct problem *problem);

/* A gputap that we push collects it, as adb's user. */
Gputap__Capture *adb_capture(const struct call *call, struct problem *problem);

/* It leaves the changes and the tracer of a recording that still runs. */
bool adb_tidy(const struct call *call, struct problem *problem);

bool adb_add_parts(const struct call *call, const char *trace_name, struct destination *copy,
		   struct problem *problem);
void adb_remove_parts(const struct call *call, const char *trace_name);

#endif
