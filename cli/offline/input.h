/* What the verbs that read traces share. */
#ifndef CLI_OFFLINE_INPUT_H
#define CLI_OFFLINE_INPUT_H

#include "cli/verb.h"
#include "metrics/reader/read.h"

/* --from and --to. */
extern const struct verb_option window_options[];

/* Sets the request's window from those options. */
bool input_parse_window(const struct call *call, struct read_request *request,
			struct problem *problem);

/*
 * Reads and analyses a file; "-" is standard input. Returns NULL after saying why. Also says so if
 * only part of the file could be read.
 */
struct run *input_read(const char *path, const struct read_request *request);

#endif
