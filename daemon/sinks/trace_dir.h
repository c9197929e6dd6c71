/* The daemon's trace folder, and its quota. Failures are negative errno values. */
#ifndef DAEMON_SINKS_TRACE_DIR_H
#define DAEMON_SINKS_TRACE_DIR_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"
#include "daemon/worker.h"

#define NO_GROUP ((gid_t)-1)

struct trace_dir {
	char *path;
	int64_t quota_bytes;
	gid_t group; /* may read the traces */
	struct worker *worker;
	_Atomic int64_t set_aside_bytes; /* for the incidents of the flight recorders that run */

	/* The worker's. */
	int64_t used_bytes;
	int64_t recording_bytes; /* of those, what is not an incident */
	struct array open_files; /* struct trace_file * */
};

struct trace_file {
	char name[96];
	int64_t bytes;
	int64_t modified_ns;
	bool is_incident;
	bool is_open;
};

/* Touches no disk. Returns NULL and sets errno if there can be no worker. */
struct trace_dir *trace_dir_create(struct loop *loop, const char *path, int64_t quota_bytes,
				   gid_t group);
void trace_dir_destroy(struct trace_dir *dir);

/* The disk may hang in any of the calls below, so they are for jobs of the worker. */

/* Names and creates a trace or, by file->is_incident, an incident, and returns its descriptor. */
int trace_dir_create_file(struct trace_dir *dir, struct trace_file *file);

/* Once it is closed. An empty file is removed. */
void trace_dir_release(struct trace_dir *dir, struct trace_file *file);

/* False if the file may not grow so much. The oldest incidents may be removed to make room. */
bool trace_dir_reserve(struct trace_dir *dir, struct trace_file *file, size_t size);

/* Adds a struct trace_file for each trace, oldest first. */
int trace_dir_list(const struct trace_dir *dir, struct array *files);

/* These take only a name that trace_dir_list gives. An open file is not removed. */
int trace_dir_open_for_reading(const struct trace_dir *dir, const char *name);
int trace_dir_remove(const struct trace_dir *dir, const char *name);

#endif
