/* The processes that descend from a command of ours. Its orphans are ours too, as a subreaper's. */
#ifndef CLI_PROCESS_TREE_H
#define CLI_PROCESS_TREE_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/array.h"

struct tree_process {
	pid_t pid;
	pid_t parent;
	pid_t group;
	pid_t session;
	char name[16];
};

/*
 * Fills an array of struct tree_process, with parents before their children. `first` is the
 * command's own process, or 0 once that has ended. An orphan is left out, with its descendants, if
 * it is a known server, or if its environment lacks `mark`, which is NAME=VALUE or NULL.
 * Returns false if one was left out that may yet show the mark: its environment is empty or cannot
 * be read, as during an exec, and it is not among `others`.
 */
bool process_tree_list(struct array *tree, pid_t first, const char *mark,
		       const struct array *others);

bool process_tree_has(const struct array *tree, pid_t pid);

/* Whether all have left our session, as daemons do, and none has loaded what a GPU's user needs. */
bool process_tree_is_only_daemons(const struct array *tree);

#endif
