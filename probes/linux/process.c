#include "probes/linux/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parse.h"
#include "probes/linux/number_list.h"
#include "probes/root.h"

#define MAX_GENERATIONS 256
#define INITIAL_PID_NAMESPACE_INODE 0xeffffffc

bool process_read_name(int32_t pid, char *name, size_t size)
{
	int fd = root_open(O_RDONLY, "/proc/%d/cmdline", pid);
	ssize_t length = fd < 0 ? 0 : read(fd, name, size - 1);
	close_fd(&fd);
	name[MAX(length, 0)] = '\0';
	if (!name[0])
		return root_read(name, size, "/proc/%d/comm", pid) > 0;

	/* A single argument may hold the whole command line, as in Chrome's children. */
	size_t next = strlen(name) + 1;
	if (next >= (size_t)length || !name[next])
		name[strcspn(name, " ")] = '\0';
	return true;
}

const char *process_read_status(int32_t pid, const char *field, char *text, size_t size)
{
	char label[32];
	format_into(label, sizeof(label), "\n%s:", field);
	root_read(text, size, pid ? "/proc/%d/status" : "/proc/self/status", pid);
	const char *line = strstr(text, label);
	return line ? line + strlen(label) : NULL;
}

/* Returns what follows the name in /proc/PID/stat, as in " S 1 ...", or NULL. */
static const char *read_stat(int32_t pid, char *text, size_t size)
{
	const char *name_end =
		root_read(text, size, "/proc/%d/stat", pid) > 0 ? strrchr(text, ')') : NULL;
	return name_end && name_end[1] && name_end[2] ? name_end + 1 : NULL;
}

bool process_has_exited(int32_t pid)
{
	char text[512];
	const char *fields = read_stat(pid, text, sizeof(text));
	return fields ? fields[1] == 'Z' || fields[1] == 'X' : !root_exists("/proc/%d", pid);
}

bool process_descends_from(int32_t pid, int32_t ancestor)
{
	for (int generation = 0; generation < MAX_GENERATIONS && pid > 1; generation++) {
		char text[512];
		const char *fields = read_stat(pid, text, sizeof(text));
		pid = fields ? (int32_t)strtol(fields + 2, NULL, 10) : 0;
		if (pid == ancestor)
			return true;
	}
	return false;
}

bool process_table_is_live(void)
{
	char name[16];
	int64_t pid;
	return root_link_name(name, sizeof(name), "/proc/self") == 0 && parse_integer(name, &pid) &&
	       pid == getpid();
}

int64_t process_cpu_ns(int32_t pid)
{
	/* What clock_getcpuclockid computes, without its extra system call. */
	clockid_t clock = (clockid_t)(~(uint32_t)pid << 3 | 2);
	struct timespec time;
	return clock_gettime(clock, &time) < 0 ? -1 : time.tv_sec * NS_PER_S + time.tv_nsec;
}

int process_open_fdinfo(int32_t pid)
{
	int folder = root_open(O_RDONLY | O_DIRECTORY, "/proc/%d/fdinfo", pid);
	if (folder != -EACCES && folder != -EPERM)
		return folder;
	/* Some kernels refuse a process that is just leaving. */
	return root_exists("/proc/%d", pid) ? -EACCES : -ESRCH;
}

static bool may_be_hidden(void)
{
	struct stat namespace;
	return root_stat(&namespace, "/proc/self/ns/pid") == 0 &&
	       (namespace.st_ino != INITIAL_PID_NAMESPACE_INODE || !root_exists("/proc/1"));
}

bool process_all_are_readable(void)
{
	int proc = root_open(O_RDONLY | O_DIRECTORY, "/proc");
	bool all_are_readable = proc >= 0 && !may_be_hidden();
	struct number_list pids;
	number_list_init(&pids, proc);
	for (int32_t pid; all_are_readable && (pid = number_list_next(&pids)) >= 0;) {
		int folder = process_open_fdinfo(pid);
		all_are_readable = folder != -EACCES;
		close_fd(&folder);
	}
	close_fd(&proc);
	return all_are_readable;
}
