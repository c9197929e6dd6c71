/* A file in the trace folder. Its name holds all that the quota must know after a restart. */
#ifndef DAEMON_SINKS_TRACE_FILE_H
#define DAEMON_SINKS_TRACE_FILE_H

#include <stdbool.h>
#include <stdint.h>

#include "daemon/recording/consumer.h"

/* An incident has the owner of its trigger, and every other file has this one. */
#define OWNER_RECORDINGS INT64_C(-2)

struct trace_file {
	char name[96];
	int64_t owner;
	int64_t serial; /* rises with each file made; 0 if the name has none */
	int64_t bytes;
	int64_t modified_ns;
	uint64_t device;
	uint64_t inode;
	bool is_open;
};

/* Sets the name from the owner, the serial and the time of day. */
void trace_file_make_name(struct trace_file *file);

/* Sets the owner and the serial from the name. */
void trace_file_parse_name(struct trace_file *file);

/* For qsort, oldest first. The clock may have been set back, so it counts only without serials. */
int trace_file_compare_ages(const void *a, const void *b);

#endif
