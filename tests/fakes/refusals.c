/*
 * Refuses files of a fake tree as SELinux does: even to root, and to stat as well as to open. Each
 * line of $FAKE_ROOT/refused is a glob of paths in the tree, and the list may change at any time.
 * Whatever is inside a refused folder is refused too, whether it exists or not.
 *
 * This library is preloaded first, and takes only the calls that probes make. The other fakes can
 * therefore still read the files.
 */
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/fake_device.h"

static char root[PATH_MAX];

__attribute__((constructor)) static void find_root(void)
{
	const char *folder = getenv("FAKE_ROOT");
	if (!folder || !realpath(folder, root))
		abort();
}

static bool matches(const char *glob, const char *path)
{
	if (strncmp(path, root, strlen(root)) != 0)
		return false;
	const char *in_tree = path + strlen(root);
	if (fnmatch(glob, in_tree, FNM_PATHNAME) == 0)
		return access(path, F_OK) == 0;
	return fnmatch(glob, in_tree, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

/* `path` is relative to the open folder `fd`, or is empty to mean that descriptor's own file. */
static bool is_refused(int fd, const char *path)
{
	char link[32], folder[PATH_MAX] = "", written[2 * PATH_MAX], resolved[PATH_MAX];
	format_into(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (path[0] == '/' || readlink(link, folder, sizeof(folder) - 1) < 0)
		return false;
	format_into(written, sizeof(written), "%s%s%s", folder, path[0] ? "/" : "", path);
	if (!realpath(written, resolved))
		resolved[0] = '\0';

	char glob[PATH_MAX + 16];
	format_into(glob, sizeof(glob), "%s/refused", root);
	FILE *list = fopen(glob, "re");
	if (!list)
		return false;
	bool found = false;
	while (!found && fgets(glob, sizeof(glob), list)) {
		glob[strcspn(glob, "\n")] = '\0';
		found = matches(glob, written) || matches(glob, resolved);
	}
	fclose(list);
	return found;
}

static int refuse(void)
{
	errno = EACCES;
	return -1;
}

#define GUARDED(function, symbol, fd, path, ...) \
	(is_refused(fd, path) ? refuse() : FAKE_NEXT(function, symbol)(fd, __VA_ARGS__))

FAKE_VARIADIC(openat64, flags,
	      GUARDED(openat, "openat64", folder, path, path, flags,
		      flags &O_CREAT ? va_arg(rest, int) : 0),
	      int folder, const char *path, int flags)
FAKE_FIXED(int, fstatat64, GUARDED(fstatat, "fstatat64", folder, path, path, status, flags),
	   int folder, const char *path, struct stat *status, int flags)
FAKE_FIXED(int, faccessat, GUARDED(faccessat, "faccessat", folder, path, path, mode, flags),
	   int folder, const char *path, int mode, int flags)
FAKE_FIXED(ssize_t, readlinkat, GUARDED(readlinkat, "readlinkat", folder, path, path, target, size),
	   int folder, const char *path, char *target, size_t size)
FAKE_FIXED(ssize_t, pread64, GUARDED(pread, "pread64", fd, "", buffer, size, offset), int fd,
	   void *buffer, size_t size, int64_t offset)
