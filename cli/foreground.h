/* A recording that streams into our file, until its duration, its command's end or a signal. */
#ifndef CLI_FOREGROUND_H
#define CLI_FOREGROUND_H

#include "cli/destination.h"
#include "protos/control.pb-c.h"

/*
 * Opens the trace once the recording has started, and closes it. Returns gputap's own exit status,
 * and gives that of the command in the call's operands, if there is one.
 */
int record_in_foreground(const struct call *call, Gputap__Settings *settings,
			 struct destination *trace, int *command_status);

#endif
