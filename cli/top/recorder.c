#include "cli/top/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"

/* Adds char *, with NULL last. The options that choose a device and its counters are passed on. */
static void list_arguments(struct array *arguments, const struct call *call,
			   const char *socket_name)
{
	static const char *const passed_on[] = { "adb", "socket", "gpu", "counters" };
	static const char *const fixed[] = { "gputap", "record", "--quiet" };
	for (size_t i = 0; i < ARRAY_LEN(fixed); i++)
		array_add_pointer(arguments, xstrdup(fixed[i]));
	if (socket_name)
		array_add_pointer(arguments, xasprintf("--socket=%s", socket_name));
	for (size_t i = 0; i < ARRAY_LEN(passed_on); i++) {
		const char *value = call_option(call, passed_on[i]);
		if (value)
			array_add_pointer(arguments, xasprintf("--%s=%s", passed_on[i], value));
	}
	array_add_pointer(arguments, NULL);
}

/* The terminal's keys and signals are for the view, but a view that is killed ends the trace. */
static _Noreturn void run_child(char **arguments, pid_t parent)
{
	signal(SIGTERM, SIG_DFL);
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	if (getppid() == parent)
		execv("/proc/self/exe", arguments);
	_exit(EXIT_FAILURE);
}

static void start(struct top_recorder *recorder, const struct call *call, const char *socket_name)
{
	struct array arguments = { 0 };
	list_arguments(&arguments, call, socket_name);
	pid_t parent = getpid(), pid = fork();
	if (pid == 0)
		run_child(arguments.data, parent);
	if (pid < 0)
		log_error("cannot start a recording: %s", strerror(errno));
	else
		*recorder = (struct top_recorder){ .pid = pid, .start_ns = clock_now_ns() };
	array_for_each(char *, argument, &arguments)
		free(*argument);
	array_finish(&arguments);
}

/* Only once, since a second signal would make `record` give up on the end of its trace. */
static void stop(struct top_recorder *recorder)
{
	if (!recorder->is_stopping)
		kill(recorder->pid, SIGTERM);
	recorder->is_stopping = true;
}

void top_recorder_toggle(struct top_recorder *recorder, const struct call *call,
			 const char *socket_name)
{
	if (recorder->pid)
		stop(recorder);
	else
		start(recorder, call, socket_name);
}

static void reap(struct top_recorder *recorder, int options)
{
	int status;
	if (!recorder->pid || waitpid(recorder->pid, &status, options) <= 0)
		return;
	if (WIFSIGNALED(status))
		log_error("%s", WTERMSIG(status) == SIGTERM
					? "the recording was stopped before it began"
					: "the recording was killed");
	*recorder = (struct top_recorder){ 0 };
}

void top_recorder_update(struct top_recorder *recorder)
{
	reap(recorder, WNOHANG);
}

void top_recorder_finish(struct top_recorder *recorder)
{
	if (recorder->pid)
		stop(recorder);
	reap(recorder, 0);
}
