#include "probes/root.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/text.h"
#include "probes/refusals.h"

const char *const root_call_names[] = {
	[ROOT_OPEN] = "open",
	[ROOT_STAT] = "stat",
	[ROOT_READLINK] = "readlink",
	[ROOT_MAY_WRITE] = "may-write",
};

static int root_fd = AT_FDCWD;
static struct array refusals;
static _Atomic root_observer observer;

#define FORMAT_PATH(path, format) \
	char path[PATH_MAX]; \
	va_list arguments; \
	va_start(arguments, format); \
	vsnprintf(path, PATH_MAX, format, arguments); \
	va_end(arguments)

bool root_set(const char *folder, struct problem *problem)
{
	int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return problem_set(problem, false, "cannot use %s as the root: %s", folder,
				   strerror(errno));
	close_fd(&root_fd);
	root_fd = fd;
	int error = refusals_load(&refusals, fd);
	return !error || problem_set(problem, false, "cannot read %s/" REFUSALS_FILE ": %s", folder,
				     error == -EBADMSG ? "a line is not \"CALL ERRNO /PATH\""
						       : strerror(-error));
}

void root_observe(root_observer new_observer)
{
	observer = new_observer;
}

static void report(const struct root_event *event)
{
	root_observer observe = observer;
	if (observe)
		observe(event);
}

/* `buffer` has PATH_MAX bytes for ROOT_READLINK. For ROOT_STAT it is a struct stat, or NULL. */
static int call_system(enum root_call call, const char *path, int flags, void *buffer)
{
	path += root_fd != AT_FDCWD && path[0] == '/';
	if (call == ROOT_OPEN)
		return openat(root_fd, path, flags | O_CLOEXEC, 0600);
	if (call == ROOT_READLINK)
		return (int)readlinkat(root_fd, path, buffer, PATH_MAX - 1);
	if (buffer)
		return fstatat(root_fd, path, buffer, 0);
	return faccessat(root_fd, path, call == ROOT_MAY_WRITE ? W_OK : F_OK, 0);
}

/* Every use of a path comes through here. */
static int use_path(enum root_call call, const char *path, int flags, void *buffer)
{
	int result = refusals_find(&refusals, root_call_names[call], path);
	if (result == 0 && (result = call_system(call, path, flags, buffer)) < 0)
		result = -errno;
	report(&(struct root_event){ call, path, flags, result, buffer });
	return result;
}

int root_open(int flags, const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	return use_path(ROOT_OPEN, path, flags, NULL);
}

int root_stat(struct stat *status, const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	return use_path(ROOT_STAT, path, 0, status);
}

int root_access(const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	return use_path(ROOT_STAT, path, 0, NULL);
}

int root_may_write(const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	return use_path(ROOT_MAY_WRITE, path, 0, NULL);
}

bool root_exists(const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	int error = use_path(ROOT_STAT, path, 0, NULL);
	return error == 0 || error == -EACCES || error == -EPERM;
}

ssize_t reread_text(int fd, char *text, size_t size)
{
	ssize_t length = pread(fd, text, size - 1, 0);
	/* Ticks call this with cold caches, where each further function of libc's costs a page. */
	while (length > 0 && is_space(text[length - 1]))
		length--;
	text[MAX(length, 0)] = '\0';
	return length < 0 ? -errno : length;
}

static ssize_t read_text(char *text, size_t size, const char *path)
{
	text[0] = '\0';
	int fd = use_path(ROOT_OPEN, path, O_RDONLY, NULL);
	if (fd < 0)
		return fd;
	ssize_t length = reread_text(fd, text, size);
	close(fd);
	return length;
}

ssize_t root_read(char *text, size_t size, const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	return read_text(text, size, path);
}

int root_read_integer(int64_t *value, const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	char text[64];
	ssize_t length = read_text(text, sizeof(text), path);
	if (length < 0)
		return (int)length;
	return parse_integer(text, value) ? 0 : -EBADMSG;
}

int root_link_name(char *name, size_t size, const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	char target[PATH_MAX] = "";
	int length = use_path(ROOT_READLINK, path, 0, target);
	if (length < 0)
		return length;
	const char *slash = strrchr(target, '/');
	format_into(name, size, "%s", slash ? slash + 1 : target);
	return 0;
}

static int compare_entries(const void *a, const void *b)
{
	const struct root_entry *left = a, *right = b;
	int longer = (int)strlen(left->name) - (int)strlen(right->name);
	return longer ? longer : strcmp(left->name, right->name);
}

int root_list(struct array *entries, const char *glob, const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	int fd = use_path(ROOT_OPEN, path, O_RDONLY | O_DIRECTORY, NULL);
	if (fd < 0)
		return fd;

	DIR *folder = fdopendir(fd);
	if (!folder) {
		int error = -errno;
		close(fd);
		return error;
	}
	for (const struct dirent *found; (found = readdir(folder));) {
		if (fnmatch(glob, found->d_name, FNM_PERIOD) != 0)
			continue;
		struct root_entry *entry = array_add(entries, sizeof(*entry));
		format_into(entry->name, sizeof(entry->name), "%s", found->d_name);
		char entry_path[PATH_MAX];
		format_into(entry_path, sizeof(entry_path), "%s/%s", path, entry->name);
		report(&(struct root_event){ .call = ROOT_STAT, .path = entry_path });
	}
	closedir(folder);
	if (entries->size > 0)
		qsort(entries->data, array_count(entries, struct root_entry),
		      sizeof(struct root_entry), compare_entries);
	return 0;
}

int root_find(char *name, size_t size, const char *glob, const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	struct array entries = { 0 };
	int error = root_list(&entries, glob, "%s", path);
	int count = (int)array_count(&entries, struct root_entry);
	if (count > 0 && name)
		format_into(name, size, "%s", ((const struct root_entry *)entries.data)->name);
	array_finish(&entries);
	return error ? error : count;
}

bool root_is_android(void)
{
	return root_access("/system/bin/getprop") == 0;
}
