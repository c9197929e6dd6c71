#ifndef CLI_CAPTURE_COLLECT_H
#define CLI_CAPTURE_COLLECT_H

#include "cli/verb.h"
#include "protos/capture.pb-c.h"

/*
 * Runs the probes in this process, for `doctor` and for a short recording, and gives what they
 * read, for message_destroy; or NULL.
 */
Gputap__Capture *capture_collect(const struct call *call, struct problem *problem);

#endif
