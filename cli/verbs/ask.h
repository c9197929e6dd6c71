/* The body of a verb that makes one request and has one reply. */
#ifndef CLI_VERBS_ASK_H
#define CLI_VERBS_ASK_H

#include "cli/targets.h"

/* `print` may be NULL. It returns the exit status, as this does. */
int ask_and_print(const struct call *call, const Gputap__Request *request,
		  int (*print)(const Gputap__Reply *reply, const struct call *call));

#endif
