/* gputapd's command line, and the configuration file that it names and overrides. */
#ifndef DAEMON_COMMAND_LINE_H
#define DAEMON_COMMAND_LINE_H

#include "daemon/config.h"

/* After --help or --version, which it answers, it sets only config->is_answered. */
bool command_line_read(struct config *config, int argc, char **argv, struct problem *problem);

#endif
