/*
 * What a recording changes on the device. The command that undoes a change goes into a script
 * there before the change is made. The device runs it when the recording ends, latest change
 * first. If a reboot or a restart of adbd prevents that, any later gputap does. One recording at a
 * time may have changes.
 */
#ifndef CLI_ADB_CHANGES_H
#define CLI_ADB_CHANGES_H

#include "cli/adb/device.h"

/* Undoes those of an earlier recording, and fails if that one is still running. */
bool changes_begin(struct adb_device *device, struct problem *problem);

/* The changes are to stay for as long as this trace is being written. */
bool changes_belong_to(struct adb_device *device, const char *trace_path, struct problem *problem);

/* Both are shell commands. */
bool changes_make(struct adb_device *device, const char *change, const char *undo,
		  struct problem *problem);

/*
 * Has the device run `action` once `wait` returns, with or without us, unless the changes have been
 * undone by then. Both are shell commands.
 */
bool changes_schedule(struct adb_device *device, const char *wait, const char *action,
		      struct problem *problem);

bool changes_undo(struct adb_device *device, struct problem *problem);

/* --unlock. */
bool changes_unlock(struct adb_device *device, const struct call *call,
		    const Gputap__Settings *settings, struct problem *problem);

#endif
