/* Which daemon --adb talks to: the image's service, or one that we push and start. */
#ifndef CLI_ADB_DAEMON_H
#define CLI_ADB_DAEMON_H

#include "cli/adb/device.h"

/* The device with a daemon running, or NULL. The first request decides between two daemons. */
struct adb_device *adb_daemon(const struct call *call, const Gputap__Request *request,
			      struct problem *problem);

/* Asks for the daemon's status, having started it again if it was gone. */
bool adb_daemon_status(struct adb_device *device, struct connection *connection,
		       struct problem *problem);

#endif
