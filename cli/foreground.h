/* A recording that streams into our file, until its duration, its command's end or a signal. */
#ifndef CLI_FOREGROUND_H
#define CLI_FOREGROUND_H

#include "cli/target.h"

/* The `record` of the targets on this computer. */
bool foreground_record(const struct call *call, Gputap__Settings *settings,
		       struct destination *trace, struct command_run *command,
		       struct problem *problem);

#endif
