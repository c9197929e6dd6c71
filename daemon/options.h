/* The settings of a recording, as the command line and the configuration file spell them. */
#ifndef DAEMON_OPTIONS_H
#define DAEMON_OPTIONS_H

#include "base/array.h"
#include "base/problem.h"
#include "protos/control.pb-c.h"

struct recording_options {
	Gputap__Settings settings; /* borrows the rules that it was given */
	Gputap__Watch watch;
	struct array gpus;
	struct array rules;
};

void recording_options_init(struct recording_options *options);
void recording_options_finish(struct recording_options *options);

/*
 * Knows duration, period, counters and gpu; and keep, after, buffer and on, which make it a flight
 * recorder. Returns 0, -ENOENT for any other name, or -EINVAL with a problem.
 */
int recording_options_set(struct recording_options *options, const char *name, const char *value,
			  struct problem *problem);

#endif
