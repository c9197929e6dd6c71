#include "cli/command.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/process_tree.h"
#include "cli/signals.h"
#include "cli/verb.h"
#include "probes/app/transport/protocol.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL_BASE 128

#define INTERRUPT_TO_SIGTERM_NS NS_PER_S /* a shell's background jobs ignore SIGINT */
#define SIGTERM_TO_SIGKILL_NS (5 * NS_PER_S)
#define SIGKILL_TO_GIVING_UP_NS (2 * NS_PER_S)
#define MAX_SILENT_WAIT_NS NS_PER_S
#define FORK_TO_EXEC_NS (3 * NS_PER_S)
#define GAME_LOADING_NS (10 * NS_PER_S)
#define CHECK_PERIOD_NS (200 * NS_PER_MS)

void command_init(struct command_run *command, char **arguments, Gputap__Settings *settings)
{
	if (!arguments[0])
		return;
	*command = (struct command_run){ arguments, GPUTAP__COMMAND__INIT,
					 .has_duration = settings->duration_ns > 0,
					 .end = GPUTAP__COMMAND_END__INIT };
	Gputap__Command *description = settings->command = &command->description;
	description->program = (char *)path_name(arguments[0]);
	getrandom(&description->id, sizeof(description->id), 0);
	description->id |= 1;
	format_into(command->mark, sizeof(command->mark), COMMAND_ID_VARIABLE "=%" PRIx64,
		    description->id);
	environment_init(&command->environment);
	environment_set(&command->environment, COMMAND_ID_VARIABLE, strchr(command->mark, '=') + 1);
}

void command_finish(struct command_run *command)
{
	environment_finish(&command->environment);
	array_finish(&command->others);
	array_finish(&command->processes);
	array_finish(&command->signalled);
}

static bool has_children(void)
{
	return waitid(P_ALL, 0, &(siginfo_t){ 0 }, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void set_exit_status(struct command_run *command, int status)
{
	command->end.kind_case = GPUTAP__COMMAND_END__KIND_EXIT_STATUS;
	command->end.exit_status = (uint32_t)status;
}

/* It stays in our process group, so that Ctrl-C, Ctrl-Z and reading the terminal work as ever. */
bool command_start(struct command_run *command, struct problem *problem)
{
	char **arguments = command->arguments;
	if (!arguments)
		return true;
	command->has_other_children = has_children() || getpid() == 1; /* in a container */
	if (command->has_other_children)
		process_tree_list(&command->others, 0, NULL, NULL);
	prctl(PR_SET_CHILD_SUBREAPER, 1UL, 0UL, 0UL, 0UL);

	pid_t pid;
	int error = signals_spawn(&pid, arguments, command->environment.variables.data, NULL, 0);
	if (error) {
		set_exit_status(command, error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
		return problem_set(problem, false, "cannot run %s: %s", arguments[0],
				   strerror(error));
	}
	command->pid = pid;
	return true;
}

static bool is_running(const struct command_run *command)
{
	return command->pid || command->processes.size || command->may_have_more;
}

static void list_processes(struct command_run *command)
{
	bool is_complete = process_tree_list(&command->processes, command->pid,
					     command->has_other_children ? command->mark : NULL,
					     &command->others);
	command->may_have_more =
		!is_complete && clock_now_ns() - command->changed_ns < FORK_TO_EXEC_NS;
}

static void log_processes(const struct command_run *command, const char *before, const char *after)
{
	const struct tree_process *first = command->processes.data;
	size_t count = array_count(&command->processes, struct tree_process);
	char others[32] = "";
	if (count > 1)
		format_into(others, sizeof(others), " and %zu more", count - 1);
	log_info("%s %s (pid %d)%s%s", before, first->name, first->pid, others, after);
}

static bool is_crash(int status)
{
	int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	return number == SIGSEGV || number == SIGABRT || number == SIGBUS || number == SIGILL ||
	       number == SIGFPE || number == SIGTRAP;
}

/* A launcher succeeds whatever becomes of its game, so a crash of what it left behind counts. */
static void reap(struct command_run *command)
{
	int status;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		bool is_first = pid == command->pid;
		bool counts = is_first ||
			      (!command->pid && !command_exit_status(command) && is_crash(status) &&
			       process_tree_has(&command->processes, pid));
		command->changed_ns = command->list_ns = clock_now_ns();
		if (is_first) {
			command->pid = 0;
			command->name_ns = command->changed_ns + MAX_SILENT_WAIT_NS;
		}
		if (!counts || command->interrupted_ns)
			continue;
		set_exit_status(command, WIFEXITED(status) ? WEXITSTATUS(status) : 0);
		if (WIFSIGNALED(status)) {
			command->end.kind_case = GPUTAP__COMMAND_END__KIND_SIGNAL;
			command->end.signal = (uint32_t)WTERMSIG(status);
		}
	}
}

static void mark_interrupted(struct command_run *command)
{
	if (command->interrupted_ns)
		return;
	command->interrupted_ns = clock_now_ns();
	command->name_ns = command->interrupted_ns + MAX_SILENT_WAIT_NS;
}

static void terminate_at(struct command_run *command, int64_t time_ns)
{
	mark_interrupted(command);
	if (!command->terminate_ns)
		command->terminate_ns = time_ns;
}

/* A debugger or a shell lives through Ctrl-C, so the first one alone leads to no SIGTERM. */
static void pass_on(struct command_run *command, const struct interrupt *interrupt)
{
	if (!interrupt->is_ctrl_c || command->interrupted_ns)
		terminate_at(command,
			     clock_now_ns() +
				     (interrupt->number == SIGTERM ? 0 : INTERRUPT_TO_SIGTERM_NS));
	mark_interrupted(command);
	if (interrupt->number == SIGTERM)
		return;
	list_processes(command);
	array_for_each(const struct tree_process, process, &command->processes) {
		if (!interrupt->is_ctrl_c || process->group != getpgrp())
			kill(process->pid, interrupt->number);
	}
}

/* What a process starts in order to clean up is spared until it is an orphan. */
static void terminate(struct command_run *command)
{
	bool is_first_time = command->signalled.size == 0;
	array_for_each(const struct tree_process, process, &command->processes) {
		if (is_first_time || (process->parent == getpid() &&
				      !process_tree_has(&command->signalled, process->pid))) {
			kill(process->pid, SIGTERM);
			kill(process->pid, SIGCONT);
			array_append(&command->signalled, process, sizeof(*process));
		}
	}
}

static void end_processes(struct command_run *command, int64_t since_sigterm_ns)
{
	if (since_sigterm_ns < SIGTERM_TO_SIGKILL_NS || !command->signalled.size) {
		terminate(command);
		return;
	}
	if (!command->killed_ns) {
		log_processes(command, "killing", ": SIGTERM did not end it");
		command->killed_ns = clock_now_ns();
	}
	array_for_each(const struct tree_process, process, &command->processes)
		kill(process->pid, SIGKILL);
	if (clock_now_ns() - command->killed_ns > SIGKILL_TO_GIVING_UP_NS) {
		log_processes(command, "cannot end", "");
		command->pid = 0;
		command->processes.size = 0;
	}
}

static void say_what_is_awaited(struct command_run *command)
{
	command->name_ns = INT64_MAX;
	if (!command->interrupted_ns)
		log_processes(command, "the command has returned; waiting for",
			      ", which it left running");
	else
		log_processes(command, "waiting for",
			      command->terminate_ns ? " to end" : "; Ctrl-C again ends it");
}

/*
 * Reading all of /proc is slow, so it is done only after a change: for a while, since a server gets
 * its name only after it is forked, and once more when a game has had time to load.
 */
static void review_leftovers(struct command_run *command, int64_t now_ns)
{
	list_processes(command);
	int64_t quiet_ns = now_ns - command->changed_ns;
	command->list_ns = quiet_ns < FORK_TO_EXEC_NS ? now_ns + CHECK_PERIOD_NS
						      : command->changed_ns + GAME_LOADING_NS;
	if (quiet_ns < GAME_LOADING_NS)
		return;
	command->list_ns = INT64_MAX;
	if (!command->has_duration && is_running(command) &&
	    process_tree_is_only_daemons(&command->processes)) {
		log_processes(command, "no longer waiting for",
			      ": it is detached, and uses no GPU");
		command->processes.size = 0;
	}
}

static void follow(struct command_run *command)
{
	reap(command);
	int64_t now_ns = clock_now_ns();
	if (command->pid && !command->interrupted_ns)
		return;
	if (!has_children()) {
		command->processes.size = 0;
		command->may_have_more = false;
	} else if (command->interrupted_ns) {
		list_processes(command);
	} else if (now_ns >= command->list_ns) {
		review_leftovers(command, now_ns);
	}

	if (command->processes.size && now_ns >= command->name_ns)
		say_what_is_awaited(command);
	if (command->interrupted_ns && !command->pid)
		terminate_at(command, now_ns + INTERRUPT_TO_SIGTERM_NS);
	if (command->processes.size && command->terminate_ns && now_ns >= command->terminate_ns)
		end_processes(command, now_ns - command->terminate_ns);
	command->has_ended = !is_running(command);
}

bool command_update(struct command_run *command, int signal_fd)
{
	bool is_interrupted = false;
	for (struct interrupt interrupt; signals_take_interrupt(signal_fd, &interrupt);) {
		is_interrupted = true;
		if (is_running(command))
			pass_on(command, &interrupt);
	}
	if (is_running(command))
		follow(command);
	return is_interrupted;
}

/* The user may be in the middle of a game, so a recording's early end does not end it. */
void command_wait(struct command_run *command, int signal_fd, int64_t end_ns, const char *failure)
{
	command_update(command, signal_fd);
	if (is_running(command) && !command->interrupted_ns &&
	    end_ns - clock_now_ns() > MAX_SILENT_WAIT_NS)
		log_info("waiting for the command; the recording has ended early%s%s",
			 failure[0] ? ": " : "", failure);
	for (; is_running(command); command_update(command, signal_fd)) {
		if (clock_now_ns() >= end_ns && !command->terminate_ns)
			terminate_at(command, clock_now_ns());
		else
			signals_wait(signal_fd, CHECK_PERIOD_NS);
	}
}

int command_exit_status(const struct command_run *command)
{
	if (command->end.kind_case == GPUTAP__COMMAND_END__KIND_SIGNAL)
		return EXIT_SIGNAL_BASE + (int)command->end.signal;
	return (int)command->end.exit_status;
}
