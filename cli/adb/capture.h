#ifndef CLI_ADB_CAPTURE_H
#define CLI_ADB_CAPTURE_H

#include "cli/verb.h"
#include "protos/capture.pb-c.h"

/* The adb target's `capture`: a gputap that we push collects it, as adb's user. */
Gputap__Capture *adb_capture(const struct call *call, struct problem *problem);

#endif
