#include "cli/signals.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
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

bool signals_take_interrupt(int fd, struct interrupt *interrupt)
{
	for (struct signalfd_siginfo signal; read(fd, &signal, sizeof(signal)) > 0;) {
		int number = (int)signal.ssi_signo;
		*interrupt = (struct interrupt){ number,
						 number == SIGINT && signal.ssi_code == SI_KERNEL };
		if (number == SIGINT || number == SIGTERM || number == SIGHUP)
			return true;
	}
	return false;
}

void signals_wait(int fd, int64_t timeout_ns)
{
	poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1,
	     (int)(MAX(timeout_ns, 0) / NS_PER_MS) + 1);
}

void signals_release(int *fd)
{
	while (signals_take_interrupt(*fd, &(struct interrupt){ 0 }))
		continue;
	close_fd(fd);
	sigset_t interrupts;
	sigemptyset(&interrupts);
	sigaddset(&interrupts, SIGINT);
	sigaddset(&interrupts, SIGTERM);
	pthread_sigmask(SIG_UNBLOCK, &interrupts, NULL);
}

int signals_spawn(pid_t *pid, char *const *argv, char *const *envp,
		  const posix_spawn_file_actions_t *actions, short flags)
{
	sigset_t none;
	sigemptyset(&none);
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, (short)(flags | POSIX_SPAWN_SETSIGMASK));
	int error = posix_spawnp(pid, argv[0], actions, &attributes, argv, envp);
	posix_spawnattr_destroy(&attributes);
	return error;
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
