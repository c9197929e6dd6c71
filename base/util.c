#include "base/util.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void exit_out_of_memory(void)
{
	/* Two threads can run out together, and the first ends both. */
	static atomic_flag is_said = ATOMIC_FLAG_INIT;
	while (atomic_flag_test_and_set(&is_said))
		pause();
	fputs("gputap: out of memory\n", stderr);
	_exit(EXIT_FAILURE);
}

void *or_exit(void *memory)
{
	if (!memory)
		exit_out_of_memory();
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return or_exit(calloc(MAX(count, 1), size));
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
	return or_exit(reallocarray(memory, MAX(count, 1), size));
}

char *xstrdup(const char *text)
{
	return or_exit(strdup(text));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;
	return or_exit(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

void format_into(char *text, size_t size, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, size, format, arguments);
	va_end(arguments);
}

bool matches_any_glob(const char *name, const char *const *globs)
{
	while (*globs && fnmatch(*globs, name, FNM_CASEFOLD) != 0)
		globs++;
	return *globs != NULL;
}

void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

int write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)data + done, size - done);
		if (written >= 0)
			done += (size_t)written;
		else if (errno != EINTR)
			return -errno;
	}
	return 0;
}

int copy_file(int from_fd, int to_fd)
{
	char bytes[64 * 1024];
	ssize_t size;
	int error = 0;
	for (off_t at = 0; !error && (size = pread(from_fd, bytes, sizeof(bytes), at)); at += size)
		error = size < 0 ? -errno : write_all(to_fd, bytes, (size_t)size);
	return error;
}
