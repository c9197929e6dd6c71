/*
 * The file that a verb writes, for its owner alone. One that is to replace another is written
 * beside it, as NAME.partial, and takes its place only when it is whole. A file is locked while it
 * is written, as the daemon's are, and a locked file is never replaced.
 */
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include <limits.h>
#include <sys/types.h>

#include "base/problem.h"
#include "cli/verb.h"

struct destination {
	const char *path;            /* for the user; once closed, where the file is */
	char final_path[PATH_MAX];   /* absolute */
	char written_path[PATH_MAX]; /* absolute, or empty for a pipe, a device or stdout */
	char dated_name[64];
	int fd;
	off_t bytes;
	bool may_replace;
	bool is_stdout;
	bool is_kept; /* once closed: `path` is an ordinary file, with what we wrote in it */
};

enum destination_outcome {
	DESTINATION_UNWANTED, /* removed */
	DESTINATION_PARTIAL,  /* kept unless it is empty, but replaces nothing */
	DESTINATION_WHOLE,
};

/* "-" is stdout, and NULL is a new trace that is named for the time. Touches no file. */
bool destination_init(struct destination *destination, const struct call *call, const char *path,
		      struct problem *problem);

/* Whether it is the file that the verb reads, by any name. An input of "-" is stdin. */
bool destination_is_input(const struct destination *destination, const char *input);

/*
 * An existing file takes --force. If this is stdout, whatever else would go there, such as a
 * command's output, goes to stderr from here on.
 */
bool destination_open(struct destination *destination, struct problem *problem);

/* In place of the calls above: a file that appears only when whole, over whatever has the name. */
bool destination_open_copy(struct destination *destination, const char *path,
			   struct problem *problem);

/* A file gets all of it or none. */
bool destination_write(struct destination *destination, const void *data, size_t size,
		       struct problem *problem);

/* Opens, writes and closes. */
bool destination_save(struct destination *destination, const void *data, size_t size,
		      struct problem *problem);

/* Saves the file again if it, or its folder, has been removed. Closing does this too. */
bool destination_restore(struct destination *destination, struct problem *problem);

/* Returns once a kept file is on the disk. Accepts one that is not open. */
bool destination_close(struct destination *destination, enum destination_outcome outcome,
		       struct problem *problem);

#endif
