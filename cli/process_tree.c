#include "cli/process_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "probes/root.h"

/* Started on demand and meant to stay. Others may be using them, and they never end by themselves.
 */
static const char *const servers[] = {
	"adb",        "dbus-daemon", "dbus-launch", "gpg-agent",  "pipewire",
	"pulseaudio", "sccache",     "ssh-agent",   "wineserver", "wineserver64",
	"Xorg",       "Xvfb",        "Xvnc",        "Xwayland",
};

static bool read_process(pid_t pid, struct tree_process *process)
{
	char text[256];
	format_into(text, sizeof(text), "/proc/%d/stat", pid);
	int fd = open(text, O_RDONLY | O_CLOEXEC);
	bool is_read = fd >= 0 && reread_text(fd, text, sizeof(text)) > 0;
	close_fd(&fd);
	/* "PID (NAME) STATE PARENT GROUP ...", where the name may hold any character. */
	char *name = is_read ? strchr(text, '(') : NULL, *rest = name ? strrchr(name, ')') : NULL;
	if (!rest || strlen(rest) < strlen(") S "))
		return false;
	*rest = '\0';
	*process = (struct tree_process){ .pid = pid };
	format_into(process->name, sizeof(process->name), "%s", name + 1);
	process->parent = (pid_t)strtol(rest + strlen(") S "), &rest, 10);
	process->group = (pid_t)strtol(rest, NULL, 10);
	return true;
}

/* A /proc of another pid namespace has numbers that mean other processes to kill(2). */
static void list_all(struct array *processes)
{
	char self[16] = "";
	int64_t pid;
	if (readlink("/proc/self", self, sizeof(self) - 1) < 0 || !parse_integer(self, &pid) ||
	    pid != getpid())
		return;
	DIR *folder = opendir("/proc");
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		struct tree_process process;
		if (parse_integer(entry->d_name, &pid) && read_process((pid_t)pid, &process))
			array_append(processes, &process, sizeof(process));
	}
	if (folder)
		closedir(folder);
}

static bool is_server(const struct tree_process *process)
{
	for (size_t i = 0; i < ARRAY_LEN(servers); i++) {
		if (strcmp(process->name, servers[i]) == 0)
			return true;
	}
	return false;
}

static bool has_mark(pid_t pid, const char *mark)
{
	char path[32], *variable = NULL;
	format_into(path, sizeof(path), "/proc/%d/environ", pid);
	FILE *file = fopen(path, "re");
	bool is_found = false;
	for (size_t size = 0; file && !is_found && getdelim(&variable, &size, '\0', file) > 0;)
		is_found = strcmp(variable, mark) == 0;
	free(variable);
	if (file)
		fclose(file);
	return is_found;
}

bool process_tree_has(const struct array *tree, pid_t pid)
{
	array_for_each(const struct tree_process, process, tree) {
		if (process->pid == pid)
			return true;
	}
	return false;
}

void process_tree_list(struct array *tree, pid_t first, const char *mark)
{
	struct array all = { 0 };
	list_all(&all);
	tree->size = 0;
	pid_t self = getpid();
	array_for_each(const struct tree_process, process, &all) {
		if (process->parent == self &&
		    (process->pid == first ||
		     (!is_server(process) && (!mark || has_mark(process->pid, mark)))))
			array_append(tree, process, sizeof(*process));
	}
	if (first && !process_tree_has(tree, first))
		array_append(tree, &(struct tree_process){ first, self, getpgrp(), "the command" },
			     sizeof(struct tree_process));
	for (size_t i = 0; i < array_count(tree, struct tree_process); i++) {
		pid_t parent = ((struct tree_process *)tree->data)[i].pid;
		array_for_each(const struct tree_process, process, &all) {
			if (process->parent == parent)
				array_append(tree, process, sizeof(*process));
		}
	}
	array_finish(&all);
}
