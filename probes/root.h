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
#include "base/util.h"

#define ROOT_PATH_MAX 256

/* Call this while no probe runs. */
int root_set(const char *folder);

/* Adds O_CLOEXEC. */
int root_open(int flags, const char *path_format, ...) PRINTF_LIKE(2);
int root_stat(struct stat *status, const char *path_format, ...) PRINTF_LIKE(2);

/* 0 only if the path is known to exist. -EACCES may come from a closed folder above it. */
int root_access(const char *path_format, ...) PRINTF_LIKE(1);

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

/* root_read for a file that is kept open. */
ssize_t reread_text(int fd, char *text, size_t size);

#endif
