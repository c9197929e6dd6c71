/* Signals during a recording, which end it in good order and are passed on to its command. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include "cli/command.h"

enum signal_meaning {
	SIGNAL_MEANS_NOTHING,
	SIGNAL_MEANS_COMMAND_ENDED,
	SIGNAL_MEANS_INTERRUPT,
};

/* Returns a descriptor that is readable when signals_take has one to take. */
int signals_catch(void);
enum signal_meaning signals_take(int fd, struct command *command);

/* Closes it. SIGINT and SIGTERM end the process again, but not those that came before. */
void signals_release(int *fd);

/* Outside a recording: a signal that ends the process first removes this file, if any. */
void signals_guard_file(const char *path);

#endif
