/* The command of `record -- COMMAND`, with every process that it starts. All zeros is none. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/problem.h"
#include "cli/environment.h"
#include "protos/control.pb-c.h"

struct command_run {
	char **arguments; /* or NULL */
	Gputap__Command description;
	struct environment environment;
	char mark[48];           /* the variable that holds its id, as NAME=VALUE */
	bool has_duration;       /* so waiting for a daemon has an end */
	bool has_other_children; /* of ours, so not every orphan that we adopt is the command's */
	struct array others;     /* struct tree_process: our descendants from before it started */
	pid_t pid;               /* of its first process, until that has ended */
	struct array processes;  /* struct tree_process, as last seen */
	bool may_have_more;      /* than those, since an orphan could not yet be identified */
	struct array signalled;  /* those of them that have had SIGTERM */
	int64_t changed_ns;      /* when one last ended */
	int64_t list_ns;         /* when to list them again */
	int64_t name_ns;         /* when to tell the user that we wait for them */
	int64_t interrupted_ns;  /* when it was first told to end, or 0 */
	int64_t terminate_ns;    /* when SIGTERM is due, or 0 */
	int64_t killed_ns;       /* when SIGKILL was first sent, or 0 */
	bool has_ended;
	Gputap__CommandEnd end; /* has no kind unless it ended of its own accord */
};

/* Does nothing if there are no arguments. Otherwise the settings borrow its description. */
void command_init(struct command_run *command, char **arguments, Gputap__Settings *settings);
void command_finish(struct command_run *command);

bool command_start(struct command_run *command, struct problem *problem);

/*
 * Takes the signals of cli/signals.h, passes interrupts on, and notes which processes have ended.
 * Call it at each signal and once a second. Returns whether we were interrupted.
 */
bool command_update(struct command_run *command, int signal_fd);

/*
 * For when the recording is over: waits until all of the command has ended, and ends it at
 * `end_ns`, which may be INT64_MAX. If that may take long, it first says so, with `failure`, which
 * may be empty.
 */
void command_wait(struct command_run *command, int signal_fd, int64_t end_ns, const char *failure);

/* As a shell would give it. How it ends once we have told it to is no failure. */
int command_exit_status(const struct command_run *command);

#endif
