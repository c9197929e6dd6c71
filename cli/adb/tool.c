#include "cli/adb/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/quantity.h"
#include "base/text.h"
#include "base/util.h"
#include "cli/signals.h"

/* The largest are an app's file of frames and the tracer's half, which each stop at 512 MiB. */
#define MAX_OUTPUT_BYTES ((size_t)560 * 1024 * 1024)

#define MAX_SILENCE_S 60

enum {
	OUTPUT,
	ERRORS,
	STREAM_COUNT
};

/* In a process group of its own, since Ctrl-C is for us: there is still a trace to fetch. */
static int spawn(pid_t *pid, char *const *argv, int output_fd, int errors_fd)
{
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, errors_fd, STDERR_FILENO);
	int error = signals_spawn(pid, argv, environ, &actions, POSIX_SPAWN_SETPGROUP);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

/* Until both pipes have ended. */
static bool collect(struct pollfd *pipes, struct array *const *texts, struct problem *problem)
{
	while (pipes[OUTPUT].fd >= 0 || pipes[ERRORS].fd >= 0) {
		if (poll(pipes, STREAM_COUNT, MAX_SILENCE_S * 1000) <= 0)
			return problem_set(problem, false, "adb does not answer");
		for (int i = 0; i < STREAM_COUNT; i++) {
			if (!pipes[i].revents)
				continue;
			char bytes[32 * 1024];
			ssize_t size = read(pipes[i].fd, bytes, sizeof(bytes));
			if (size <= 0)
				close_fd(&pipes[i].fd);
			else if (texts[i]->size > MAX_OUTPUT_BYTES)
				return problem_set(problem, false, "adb gave more than %s",
						   pretty_size(MAX_OUTPUT_BYTES).text);
			else
				array_append(texts[i], bytes, (size_t)size);
		}
	}
	return true;
}

static void terminate_text(struct array *text)
{
	array_add(text, 1);
	text->size--;
}

static bool run(struct array *output, char *const *argv, struct array *errors,
		struct problem *problem)
{
	int output_ends[2] = { -1, -1 }, error_ends[2] = { -1, -1 };
	pid_t pid = 0;
	int error = pipe2(output_ends, O_CLOEXEC) < 0 || pipe2(error_ends, O_CLOEXEC) < 0
			    ? errno
			    : spawn(&pid, argv, output_ends[1], error_ends[1]);
	close_fd(&output_ends[1]);
	close_fd(&error_ends[1]);

	struct pollfd pipes[] = { { output_ends[0], POLLIN, 0 }, { error_ends[0], POLLIN, 0 } };
	bool is_collected = !error && collect(pipes, (struct array *[]){ output, errors }, problem);
	close_fd(&pipes[OUTPUT].fd);
	close_fd(&pipes[ERRORS].fd);
	terminate_text(output);
	terminate_text(errors);
	if (error)
		return problem_set(
			problem, false, "cannot run adb: %s%s", strerror(error),
			error == ENOENT ? "; install Android's platform tools (Debian's adb)" : "");

	int status = -1;
	if (!is_collected)
		kill(pid, SIGKILL);
	waitpid(pid, &status, 0);
	if (!is_collected || status == 0)
		return is_collected;
	/* `adb push` complains on stdout. */
	const char *complaint = text_trim(errors->size ? errors->data : output->data);
	problem_set(problem, false, "%s", complaint[0] ? complaint : "adb failed");
	for (char *end; (end = strpbrk(problem->text, "\r\n"));)
		*end = ' ';
	return false;
}

bool adb_run(struct array *output, const char *serial, const char *const *arguments,
	     struct problem *problem)
{
	struct array argv = { 0 }, errors = { 0 };
	array_add_pointer(&argv, "adb");
	if (serial) {
		array_add_pointer(&argv, "-s");
		array_add_pointer(&argv, serial);
	}
	do
		array_add_pointer(&argv, *arguments);
	while (*arguments++);

	output->size = 0;
	bool has_succeeded = run(output, argv.data, &errors, problem);
	array_finish(&argv);
	array_finish(&errors);
	return has_succeeded;
}
