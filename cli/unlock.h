/*
 * Drivers' global switches. What they were is written to an undo file first. Every recording that
 * unlocks holds that file, and whoever next finds it unheld puts them back.
 */
#ifndef CLI_UNLOCK_H
#define CLI_UNLOCK_H

#include "cli/verb.h"
#include "protos/control.pb-c.h"

/* Sets the switches that are in the way, and gives the held undo file. */
bool unlock_switches(const struct call *call, const Gputap__Settings *settings, int *undo_fd,
		     struct problem *problem);

typedef bool (*switch_setter)(void *data, const char *path, const char *value,
			      struct problem *problem);

/* Calls `set` for each switch that is in the way, until it fails. */
bool for_each_switch(const struct call *call, const Gputap__Settings *settings, switch_setter set,
		     void *data, struct problem *problem);

/* Puts the switches back unless a recording still needs them, as after one was killed. */
void restore_switches(const struct call *call);

#endif
