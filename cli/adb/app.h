/* --app: the GLES and Vulkan layers, loaded into an Android app. */
#ifndef CLI_ADB_APP_H
#define CLI_ADB_APP_H

#include "cli/adb/device.h"

struct adb_app {
	/* Set by the caller. */
	const char *package;
	bool wants_passes;
	bool may_restart; /* something of the caller's may start the app again while recording */

	/* Set by app_examine. */
	bool takes_layers;
	const char *user;    /* Android's number for the one in the foreground */
	const char *machine; /* of the app's code */
};

/* Fails if there is no such app, or passes are wanted and cannot be had. Changes nothing. */
bool app_examine(struct adb_device *device, struct adb_app *app, struct problem *problem);

/* These two are for an app that takes layers. The first only pushes them to our folder. */
bool app_prepare(struct adb_device *device, const struct adb_app *app, struct problem *problem);

/* Restarts it with the layers. Undoing the changes leaves its frames for parts_add. */
bool app_start(struct adb_device *device, const struct adb_app *app, const char *trace_name,
	       struct problem *problem);

/* Whether it is spelt as Android requires, which also makes it safe in a shell command. */
bool is_package_name(const char *text);

#endif
