/* The recorded command died of a fault, or was killed. */
#include <signal.h>

#include "metrics/analyses/wording.h"

/* A shell that runs the app exits with this plus the signal that ended it. */
#define SHELL_SIGNAL_BASE 128

#define DEBUG_IT "Run it in a debugger, or open its core dump or tombstone."

/* The others are how a user or a script asks a program to stop. */
static const struct fatal_signal {
	int number;
	const char *name, *advice;
} fatal_signals[] = {
	{ SIGSEGV, "SIGSEGV", DEBUG_IT },
	{ SIGBUS, "SIGBUS", DEBUG_IT },
	{ SIGILL, "SIGILL", DEBUG_IT },
	{ SIGFPE, "SIGFPE", DEBUG_IT },
	{ SIGTRAP, "SIGTRAP", DEBUG_IT },
	{ SIGSYS, "SIGSYS", "Look in the kernel's log for a system call that a sandbox refused." },
	{ SIGABRT, "SIGABRT", "Read its last output, which often names the check that failed." },
	{ SIGKILL, "SIGKILL", "Look in the kernel's log for a kill for lack of memory." },
};

static void say_crash(struct run *run, const struct fatal_signal *fatal)
{
	const struct run_command *command = &run->command;
	struct finding *finding =
		finding_begin(run, &crash_analysis, run->end_ns, NO_GPU, 0, command->program);
	say_when(finding, run, run->end_ns);
	if (command->ending == COMMAND_SIGNALLED)
		finding_say(finding, "%s died of %s.", command->program, fatal->name);
	else
		finding_say(finding,
			    "%s exited with status %d, as a shell does when its app dies of %s.",
			    command->program, command->status, fatal->name);
	finding->advice = fatal->advice;
}

static void find_crash(struct run *run)
{
	const struct run_command *command = &run->command;
	if (!command->program || command->ending == COMMAND_NOT_ENDED || run->end_ns < run->last_ns)
		return;
	int base = command->ending == COMMAND_EXITED ? SHELL_SIGNAL_BASE : 0;
	for (size_t i = 0; i < ARRAY_LEN(fatal_signals); i++) {
		if (base + fatal_signals[i].number == command->status)
			say_crash(run, &fatal_signals[i]);
	}
}

const struct analysis crash_analysis = {
	.kind = "crash",
	.headline = "a crash",
	.subject = ABOUT_RUN,
	.find_in_run = find_crash,
};
