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

static int root_fd = AT_FDCWD;

#define FORMAT_PATH(path, format) \
	char path##_buffer[PATH_MAX]; \
	va_list arguments; \
	va_start(arguments, format); \
	vsnprintf(path##_buffer, PATH_MAX, format, arguments); \
	va_end(arguments); \
	const char *const path = path##_buffer + (root_fd != AT_FDCWD && path##_buffer[0] == '/')

static int or_errno(int result)
{
	return result < 0 ? -errno : result;
}

int root_set(const char *folder)
{
	int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	close_fd(&root_fd);
	root_fd = fd;
	return 0;
}

int root_open(int flags, const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	return or_errno(openat(root_fd, path, flags | O_CLOEXEC, 0600));
}

int root_stat(struct stat *status, const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	return or_errno(fstatat(root_fd, path, status, 0));
}

int root_access(const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	return or_errno(faccessat(root_fd, path, F_OK, 0));
}

bool root_exists(const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	return faccessat(root_fd, path, F_OK, 0) == 0 || errno == EACCES || errno == EPERM;
}

ssize_t reread_text(int fd, char *text, size_t size)
{
	ssize_t length = pread(fd, text, size - 1, 0);
	text[MAX(length, 0)] = '\0';
	if (length < 0)
		return -errno;
	text_trim(text);
	return (ssize_t)strlen(text);
}

static ssize_t read_text(char *text, size_t size, const char *path)
{
	text[0] = '\0';
	int fd = openat(root_fd, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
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
	char target[PATH_MAX];
	ssize_t length = readlinkat(root_fd, path, target, sizeof(target) - 1);
	if (length < 0)
		return -errno;
	target[length] = '\0';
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
	int fd = openat(root_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	if (!folder) {
		int error = -errno;
		close_fd(&fd);
		return error;
	}

	for (const struct dirent *found; (found = readdir(folder));) {
		if (fnmatch(glob, found->d_name, FNM_PERIOD) != 0)
			continue;
		struct root_entry *entry = array_add(entries, sizeof(*entry));
		format_into(entry->name, sizeof(entry->name), "%s", found->d_name);
	}
	closedir(folder);
	if (entries->size > 0)
		qsort(entries->data, array_count(entries, struct root_entry),
		      sizeof(struct root_entry), compare_entries);
	return 0;
}

bool root_is_android(void)
{
	return root_access("/system/bin/getprop") == 0;
}
