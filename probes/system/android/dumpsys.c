#include "probes/system/android/dumpsys.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"

/* Never looked up under --root, whose tree may be somebody else's. */
#define DUMPSYS "/system/bin/dumpsys"
#define SHELL_UID 2000

bool dumpsys_is_open(void)
{
	uid_t uid = geteuid();
	return (uid == 0 || uid == SHELL_UID) && access(DUMPSYS, X_OK) == 0;
}

static int spawn(pid_t *pid, const char *const *argv, int output_fd)
{
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	int error = posix_spawn(pid, DUMPSYS, &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return -error;
}

/* The time limit stands still while the device is suspended, as the service does. */
static int collect(int fd, struct array *text)
{
	int64_t deadline_ns = clock_read_ns(CLOCK_MONOTONIC) + DUMPSYS_MAX_SECONDS * NS_PER_S;
	while (text->size <= DUMPSYS_MAX_BYTES) {
		int64_t left_ms = (deadline_ns - clock_read_ns(CLOCK_MONOTONIC)) / NS_PER_MS;
		if (poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, (int)MAX(left_ms, 0)) <= 0)
			return -ETIMEDOUT;
		char bytes[8192];
		ssize_t size = read(fd, bytes, sizeof(bytes));
		if (size <= 0)
			return size < 0 ? -errno : 0;
		array_append(text, bytes, (size_t)size);
	}
	return -EFBIG;
}

int dumpsys_run(struct array *text, const char *service, const char *option, const char *operand)
{
	text->size = 0;
	int ends[2] = { -1, -1 };
	pid_t pid = 0;
	const char *argv[] = { "dumpsys", service, option, operand, NULL };
	int error = pipe2(ends, O_CLOEXEC) < 0 ? -errno : spawn(&pid, argv, ends[1]);
	close_fd(&ends[1]);
	if (!error) {
		error = collect(ends[0], text);
		if (error)
			kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
	}
	close_fd(&ends[0]);
	array_add(text, 1);
	return error;
}
