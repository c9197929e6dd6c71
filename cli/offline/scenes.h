/* --scenes: a run's stretches between marks, each read as a run of its own. */
#ifndef CLI_OFFLINE_SCENES_H
#define CLI_OFFLINE_SCENES_H

#include "cli/offline/input.h"

#define MAX_SCENES 100

/* `scene` is NULL for a whole run. Both last only for the call. */
typedef void (*scene_handler)(void *data, const char *scene, const struct run *run);

/* Passes on the file's run, or with --scenes each of its scenes. Returns false after saying why. */
bool scenes_read(const struct call *call, const char *path, const struct read_request *request,
		 scene_handler handle, void *data);

#endif
