/* The reader's one entry point. */
#ifndef METRICS_READER_READ_H
#define METRICS_READER_READ_H

#include "base/problem.h"
#include "metrics/reader/plan.h"
#include "metrics/run.h"

/*
 * Reads a trace or a timer dump from the current position of a descriptor, which stays open. The
 * run has no findings yet. On failure returns NULL, with a problem whose text is to follow the
 * file's name.
 */
struct run *run_read(int fd, const char *path, const struct read_request *request,
		     struct problem *problem);

#endif
