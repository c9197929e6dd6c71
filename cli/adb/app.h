/* --app: the GLES layer, loaded into an Android app. */
#ifndef CLI_ADB_APP_H
#define CLI_ADB_APP_H

#include "cli/adb/device.h"

/* Checks that the app can take the layer, and pushes the one for its ABI. Changes nothing. */
bool app_prepare(struct adb_device *device, const char *package, struct problem *problem);

/* Restarts it with the layer. Undoing the changes leaves its frames for parts_add. */
bool app_start(struct adb_device *device, const char *package, const char *trace_name,
	       struct problem *problem);

/* Whether it is spelt as Android requires, which also makes it safe in a shell command. */
bool is_package_name(const char *text);

#endif
