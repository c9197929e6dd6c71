/* The table of targets, and the options that choose among them. */
#ifndef CLI_TARGETS_H
#define CLI_TARGETS_H

#include "cli/target.h"

extern const struct verb_option daemon_options[]; /* for verbs that need the daemon */
extern const struct verb_option root_options[];   /* besides those, for verbs that do not */

/* NULL if the call's options contradict each other. */
const struct target *targets_choose(const struct call *call, struct problem *problem);

#endif
