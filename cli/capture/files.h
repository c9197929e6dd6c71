/* Notes the files that probes in this process use, and the calls that they are refused. */
#ifndef CLI_CAPTURE_FILES_H
#define CLI_CAPTURE_FILES_H

#include "base/pool.h"
#include "protos/capture.pb-c.h"

/* Once in a process. */
void captured_files_begin(void);

/* Gives the capture its files, redacted, and its refusals, in the pool's memory. */
void captured_files_end(Gputap__Capture *capture, struct pool *pool);

#endif
