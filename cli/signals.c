#include "cli/signals.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/util.h"

static const char *volatile unfinished_path;

/* SIGPIPE and SIGXFSZ are here so that a write fails, where it would have killed us. */
int signals_catch(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE, SIGXFSZ };
	sigset_t caught;
	sigemptyset(&caught);
	for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
		struct sigaction action;
		sigaction(numbers[i], NULL, &action);
		if (numbers[i] != SIGHUP || action.sa_handler != SIG_IGN) /* as under nohup */
			sigaddset(&caught, numbers[i]);
	}
	pthread_sigmask(SIG_BLOCK, &caught, NULL);
	return signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
}

enum signal_meaning signals_take(int fd, struct command *command)
{
	struct signalfd_siginfo signal;
	if (read(fd, &signal, sizeof(signal)) < 0)
		return SIGNAL_MEANS_NOTHING;
	int number = (int)signal.ssi_signo;
	if (number == SIGPIPE || number == SIGXFSZ)
		return SIGNAL_MEANS_NOTHING;
	if (number == SIGCHLD) {
		pid_t pid = command->pid;
		command_check(command);
		return pid && !command->pid ? SIGNAL_MEANS_COMMAND_ENDED : SIGNAL_MEANS_NOTHING;
	}

	/* A terminal has already given its signal to the command. */
	if (signal.ssi_code == SI_KERNEL)
		command->signal_sent = number;
	else
		command_signal(command, number);
	return SIGNAL_MEANS_INTERRUPT;
}

void signals_release(int *fd)
{
	while (read(*fd, &(struct signalfd_siginfo){ 0 }, sizeof(struct signalfd_siginfo)) > 0)
		continue;
	close_fd(fd);
	sigset_t interrupts;
	sigemptyset(&interrupts);
	sigaddset(&interrupts, SIGINT);
	sigaddset(&interrupts, SIGTERM);
	pthread_sigmask(SIG_UNBLOCK, &interrupts, NULL);
}

static void remove_and_end(int number)
{
	if (unfinished_path)
		unlink(unfinished_path);
	raise(number);
}

void signals_guard_file(const char *path)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGXFSZ };
	const struct sigaction guard = { .sa_handler = remove_and_end,
					 .sa_flags = (int)SA_RESETHAND };
	unfinished_path = path;
	for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
		struct sigaction action;
		sigaction(numbers[i], NULL, &action);
		if (action.sa_handler == SIG_DFL)
			sigaction(numbers[i], &guard, NULL);
	}
}
