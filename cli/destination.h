/* The file that a verb writes, for its owner alone. A call that fails has said why. */
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include <sys/types.h>

#include "cli/verb.h"

struct destination {
	const char *path;
	int fd;
	off_t bytes;
	bool may_replace;
	bool is_stdout;
	bool holds_old_file;
	bool is_kept; /* once closed: `path` is an ordinary file, with what we wrote in it */
	char dated_name[64];
};

/*
 * "-" is stdout, and NULL is a new trace that is named for the time. Returns an exit status, and
 * touches no file.
 */
int destination_init(struct destination *destination, const struct call *call, const char *path);

/*
 * An existing file takes --force, and stays as it is until the first write. If this is stdout,
 * whatever else would go there, such as a command's output, goes to stderr from here on.
 */
bool destination_open(struct destination *destination);

/* A file gets all of it or none. */
bool destination_write(struct destination *destination, const void *data, size_t size);

/* Accepts one that is not open. Removes a file of our making that is empty or not wanted. */
bool destination_close(struct destination *destination, bool is_wanted);

#endif
