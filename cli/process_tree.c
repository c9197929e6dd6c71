#include "cli/process_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "probes/root.h"

/* Programs that start on demand and never end by themselves. Others may be using them. */
static const char *const servers[] = {
	"adb",        "dbus-daemon", "dbus-launch", "gpg-agent",  "pipewire",
	"pulseaudio", "sccache",     "ssh-agent",   "wineserver", "wineserver64",
	"Xorg",       "Xvfb",        "Xvnc",        "Xwayland",
};

/* Parts of the paths that a process has mapped once it draws or computes. */
static const char *const gpu_files[] = {
	"/libGL",  "/libEGL", "/libOpenGL", "/libvulkan", "/libOpenCL", "/libcuda",    "/libamdhip",
	"/libze_", "/libdrm", "/dev/dri/",  "/dev/kgsl",  "/dev/mali",  "/dev/nvidia",
};

static bool read_process(pid_t pid, struct tree_process *process)
{
	char text[256];
	format_into(text, sizeof(text), "/proc/%d/stat", pid);
	int fd = open(text, O_RDONLY | O_CLOEXEC);
	bool is_read = fd >= 0 && reread_text(fd, text, sizeof(text)) > 0;
	close_fd(&fd);
	/* "PID (NAME) STATE PARENT GROUP SESSION ...", where the name may hold any character. */
	char *name = is_read ? strchr(text, '(') : NULL, *rest = name ? strrchr(name, ')') : NULL;
	if (!rest || strlen(rest) < strlen(") S "))
		return false;
	*rest = '\0';
	*process = (struct tree_process){ .pid = pid };
	format_into(process->name, sizeof(process->name), "%s", name + 1);
	process->parent = (pid_t)strtol(rest + strlen(") S "), &rest, 10);
	process->group = (pid_t)strtol(rest, &rest, 10);
	process->session = (pid_t)strtol(rest, NULL, 10);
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

enum search_result {
	TEXT_FOUND,
	TEXT_ABSENT,
	TEXT_UNREADABLE
};

/*
 * Looks for any of the texts in the entries of one of a process's files in /proc. The file ends
 * early, with no error, if the process calls exec or exits, and from then on it reads as empty.
 */
static enum search_result search(pid_t pid, const char *name, int delimiter,
				 const char *const *texts, size_t count)
{
	char path[32], *entry = NULL;
	format_into(path, sizeof(path), "/proc/%d/%s", pid, name);
	FILE *file = fopen(path, "re");
	bool is_found = false;
	for (size_t size = 0; file && !is_found && getdelim(&entry, &size, delimiter, file) > 0;) {
		for (size_t i = 0; i < count; i++)
			is_found |= strstr(entry, texts[i]) != NULL;
	}
	bool is_whole = file && ftell(file) > 0 && pread(fileno(file), &(char){ 0 }, 1, 0) == 1;
	free(entry);
	if (file)
		fclose(file);
	return is_found ? TEXT_FOUND : is_whole ? TEXT_ABSENT : TEXT_UNREADABLE;
}

bool process_tree_is_only_daemons(const struct array *tree)
{
	array_for_each(const struct tree_process, process, tree) {
		if (process->session == getsid(0) || search(process->pid, "maps", '\n', gpu_files,
							    ARRAY_LEN(gpu_files)) == TEXT_FOUND)
			return false;
	}
	return true;
}

bool process_tree_has(const struct array *tree, pid_t pid)
{
	array_for_each(const struct tree_process, process, tree) {
		if (process->pid == pid)
			return true;
	}
	return false;
}

bool process_tree_list(struct array *tree, pid_t first, const char *mark,
		       const struct array *others)
{
	struct array all = { 0 };
	list_all(&all);
	/* One that has just died has no environment left, and must stay until it is reaped. */
	struct array known = *tree;
	*tree = (struct array){ 0 };
	pid_t self = getpid();
	bool is_complete = true;
	array_for_each(const struct tree_process, process, &all) {
		pid_t pid = process->pid;
		if (process->parent != self || (pid != first && is_server(process)))
			continue;
		enum search_result marked = pid == first || !mark || process_tree_has(&known, pid)
						    ? TEXT_FOUND
						    : search(pid, "environ", '\0', &mark, 1);
		if (marked == TEXT_FOUND)
			array_append(tree, process, sizeof(*process));
		else if (marked == TEXT_UNREADABLE && !process_tree_has(others, pid))
			is_complete = false;
	}
	if (first && !process_tree_has(tree, first))
		array_append(
			tree,
			&(struct tree_process){ first, self, getpgrp(), getsid(0), "the command" },
			sizeof(struct tree_process));
	for (size_t i = 0; i < array_count(tree, struct tree_process); i++) {
		pid_t parent = ((struct tree_process *)tree->data)[i].pid;
		array_for_each(const struct tree_process, process, &all) {
			if (process->parent == parent)
				array_append(tree, process, sizeof(*process));
		}
	}
	array_finish(&known);
	array_finish(&all);
	return is_complete;
}
