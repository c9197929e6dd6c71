/*
 * The system's files. Paths are written as on a real system, such as "/sys/class/drm", and are
 * looked up under the folder that --root named. Failures are negative errno values.
 */
#ifndef PROBES_ROOT_H
#define PROBES_ROOT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/problem.h"
#include "base/util.h"

#define ROOT_PATH_MAX 256

/* Call this while no probe runs. The tree may list calls that are to fail: see refusals.h. */
bool root_set(const char *folder, struct problem *problem);

/* Adds O_CLOEXEC. */
int root_open(int flags, const char *path_format, ...) PRINTF_LIKE(2);
int root_stat(struct stat *status, const char *path_format, ...) PRINTF_LIKE(2);

/* 0 only if the path is known to exist. -EACCES may come from a closed folder above it. */
int root_access(const char *path_format, ...) PRINTF_LIKE(1);

/* 0 if we may. */
int root_may_write(const char *path_format, ...) PRINTF_LIKE(1);

/* A refused path counts as existing, so that the caller goes on to open it and reports why not. */
bool root_exists(const char *path_format, ...) PRINTF_LIKE(1);

bool root_is_android(void);

/* Reads a small file as text without its trailing white space, and returns the length. */
ssize_t root_read(char *text, size_t size, const char *path_format, ...) PRINTF_LIKE(3);
int root_read_integer(int64_t *value, const char *path_format, ...) PRINTF_LIKE(2);

/* Gives the last part of a symbolic link's target. */
int root_link_name(char *name, size_t size, const char *path_format, ...) PRINTF_LIKE(3);

struct root_entry {
	char name[ROOT_PATH_MAX];
};

/* Adds a struct root_entry for each name in a folder that matches a glob; card2 before card10. */
int root_list(struct array *entries, const char *glob, const char *path_format, ...) PRINTF_LIKE(3);

/* Returns how many names root_list would add. If there are any, `name`, unless NULL, gets the
 * first. */
int root_find(char *name, size_t size, const char *glob, const char *path_format, ...)
	PRINTF_LIKE(4);

/* root_read for a file that is kept open. */
ssize_t reread_text(int fd, char *text, size_t size);

enum root_call {
	ROOT_OPEN,
	ROOT_STAT, /* also for each name that root_list gives */
	ROOT_READLINK,
	ROOT_MAY_WRITE,
	ROOT_CALL_COUNT,
};

extern const char *const root_call_names[ROOT_CALL_COUNT];

struct root_event {
	enum root_call call;
	const char *path;
	int flags;          /* of ROOT_OPEN */
	int result;         /* a negative errno, or for ROOT_OPEN the descriptor */
	const char *target; /* of ROOT_READLINK */
};

/* Is told of each call above, on the caller's thread and before the caller has the result. */
typedef void (*root_observer)(const struct root_event *event);

/* NULL ends it, though a thread that hangs in the observer may still be there. */
void root_observe(root_observer observer);

#endif
