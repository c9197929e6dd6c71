/* A background recording on the device, which we follow for as long as it is plugged in. */
#ifndef CLI_ADB_RECORD_H
#define CLI_ADB_RECORD_H

#include "cli/target.h"

/* The adb target's `record`. The trace grows on the device, and is fetched at the end. */
bool adb_record(const struct call *call, Gputap__Settings *settings, struct destination *trace,
		struct command_run *command, struct problem *problem);

#endif
