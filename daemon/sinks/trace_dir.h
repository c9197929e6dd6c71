/* The daemon's trace folder. Failures are negative errno values. */
#ifndef DAEMON_SINKS_TRACE_DIR_H
#define DAEMON_SINKS_TRACE_DIR_H

#include <sys/types.h>

#include "daemon/sinks/quota.h"
#include "daemon/worker.h"

#define NO_GROUP ((gid_t)-1)

struct trace_dir {
	char *path;
	gid_t group; /* may read the traces */
	struct worker *worker;

	/* The worker's. */
	struct quota quota;
	int64_t last_serial;
	struct array open_traces; /* struct open_trace * */
};

/* A file that is being written. Set file.owner, and fd to -1, before the first append. */
struct open_trace {
	struct trace_file file;
	int fd;
	int error; /* once set, nothing more is written; -ESTALE if another program changed it */
};

/* Touches no disk. */
int trace_dir_create(struct trace_dir **dir, struct loop *loop, const char *path,
		     int64_t quota_bytes, gid_t group);
void trace_dir_destroy(struct trace_dir *dir);

/* The disk may hang in any of the calls below, so they are for jobs of the worker. */

/*
 * Creates the file if need be, and writes all the pieces, which are struct iovec, or none. Old
 * incidents may be removed to make room. A failure goes to trace->error.
 */
void trace_dir_append(struct trace_dir *dir, struct open_trace *trace, struct array *pieces,
		      size_t size);

/* An empty file is removed. */
void trace_dir_close(struct trace_dir *dir, struct open_trace *trace);

/* Saves again each open trace that has been removed or renamed, alone or with the folder. */
void trace_dir_restore(struct trace_dir *dir);

/* Adds a struct trace_file for each trace, oldest first. */
int trace_dir_list(const struct trace_dir *dir, struct array *files);

/* These take only a name that trace_dir_list gives. An open file is not removed. */
int trace_dir_look_up(const struct trace_dir *dir, const char *name, struct trace_file *file);
int trace_dir_open_for_reading(const struct trace_dir *dir, const char *name);
int trace_dir_remove(const struct trace_dir *dir, const char *name);

#endif
