/* Keeps a live table for as long as the daemon runs, and a file of it for node_exporter. */
#ifndef DAEMON_PROMETHEUS_EXPORTER_H
#define DAEMON_PROMETHEUS_EXPORTER_H

#include "daemon/engine.h"

struct exporter_settings {
	const char *path;
	int64_t period_ns; /* between two versions of the file */
	size_t max_processes;
};

struct exporter;

/* Borrows the settings. Returns 0, with NULL if they have no path, or a negative errno. */
int exporter_create(struct exporter **created, struct engine *engine,
		    const struct exporter_settings *settings);

/* Removes the file. Accepts NULL. */
void exporter_destroy(struct exporter *exporter);

#endif
