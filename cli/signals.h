/* Signals during a recording, which end it in good order. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>

struct interrupt {
	int number;     /* SIGINT, SIGTERM or SIGHUP */
	bool is_ctrl_c; /* so the terminal has sent it to our whole process group */
};

/* Returns a descriptor that becomes readable at an interrupt, or when a child ends. */
int signals_catch(void);
void signals_wait(int fd, int64_t timeout_ns);

/* Takes signals up to the next interrupt. False if there is none. */
bool signals_take_interrupt(int fd, struct interrupt *interrupt);

/* Closes it. SIGINT and SIGTERM end the process again, but not those that came before. */
void signals_release(int *fd);

/* posix_spawnp for a program that must not inherit the signals that we block. */
int signals_spawn(pid_t *pid, char *const *argv, char *const *envp,
		  const posix_spawn_file_actions_t *actions, short flags);

/* Outside a recording: a signal that ends the process first removes this file, if any. */
void signals_guard_file(const char *path);

#endif
