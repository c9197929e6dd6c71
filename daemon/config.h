/* gputapd's settings: from its configuration file, and then from its command line. */
#ifndef DAEMON_CONFIG_H
#define DAEMON_CONFIG_H

#include <stdio.h>

#include "base/pool.h"
#include "daemon/options.h"
#include "daemon/platform.h"
#include "daemon/prometheus/exporter.h"

struct config {
	const char *socket;
	const char *trace_dir;
	const char *group; /* these three may be NULL */
	const char *root;
	const char *perfetto; /* the data source's name, if it is to be registered */
	int64_t quota_bytes;
	int64_t idle_exit_ns; /* 0 is never */
	bool takes_frames;
	bool detaches;
	bool is_answered; /* the command line asked only for the usage or the version */
	struct recording_options watch; /* settings.watch is set if there is to be one */
	struct exporter_settings prometheus;
	struct pool pool;
};

void config_init(struct config *config);
void config_finish(struct config *config);

/* Names are those of the long options, and "watch-" before those of `gputap watch`. */
bool config_set(struct config *config, const char *name, const char *value,
		struct problem *problem);

/* Lines of "name = value". The problem starts with the line's number. */
bool config_read(struct config *config, FILE *file, struct problem *problem);

#endif
