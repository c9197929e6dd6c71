#include "cli/unlock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/target.h"
#include "probes/root.h"

#define UNDO_FILE_MAX 16384

struct path {
	char text[PATH_MAX];
};

static struct path under_root(const struct call *call, const char *path)
{
	const char *root = call_option(call, "root");
	struct path result;
	format_into(result.text, sizeof(result.text), "%s%s", root ? root : "", path);
	return result;
}

/* Under /run, because a reboot resets the switches too. */
static struct path undo_path(const struct call *call)
{
	const char *folder = getenv("GPUTAP_STATE_DIR");
	struct path path;
	format_into(path.text, sizeof(path.text), "%s/gputap-unlock",
		    folder ? folder : under_root(call, "/run").text);
	return path;
}

static bool is_switch(const char *path)
{
	return strncmp(path, "/sys/", 5) == 0 && !strstr(path, "..") && !strpbrk(path, "\t\n");
}

static bool write_switch(const struct call *call, const char *path, const char *value,
			 struct problem *problem)
{
	int fd = open(under_root(call, path).text, O_WRONLY | O_TRUNC | O_CLOEXEC);
	bool is_written = fd >= 0 && dprintf(fd, "%s\n", value) > 0;
	if (!is_written)
		problem_set(problem, false, "cannot write %s to %s: %s", value, path,
			    strerror(errno));
	close_fd(&fd);
	return is_written;
}

/* Another user's file could make us write anything. */
static int open_undo_file(const struct call *call, int flags)
{
	int fd = open(undo_path(call).text, O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC | flags,
		      0600);
	struct stat status;
	if (fd >= 0 && (fstat(fd, &status) < 0 || status.st_uid != geteuid())) {
		close_fd(&fd);
		errno = EPERM;
	}
	return fd;
}

void restore_switches(const struct call *call)
{
	int fd = open_undo_file(call, 0);
	char text[UNDO_FILE_MAX];
	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 &&
	    reread_text(fd, text, sizeof(text)) > 0) {
		bool is_restored = true;
		for (char *rest = text, *value; (value = strsep(&rest, "\n"));) {
			const char *path = strsep(&value, "\t");
			struct problem problem;
			if (value && is_switch(path) &&
			    access(under_root(call, path).text, F_OK) == 0 &&
			    !write_switch(call, path, value, &problem)) {
				log_error("%s", problem.text);
				is_restored = false;
			}
		}
		if (is_restored && ftruncate(fd, 0) < 0)
			log_error("cannot empty %s: %s", undo_path(call).text, strerror(errno));
	}
	close_fd(&fd);
}

struct unlocking {
	const struct call *call;
	int undo_fd;
};

static bool set_switch(void *data, const char *path, const char *value, struct problem *problem)
{
	const struct unlocking *unlocking = data;
	const struct call *call = unlocking->call;
	char before[32];
	int fd = open(under_root(call, path).text, O_RDWR | O_CLOEXEC);
	ssize_t length = fd < 0 ? -errno : reread_text(fd, before, sizeof(before));
	close_fd(&fd);
	if (length <= 0)
		return problem_set(problem, false, "cannot unlock %s: %s", path,
				   strerror(length ? (int)-length : ENODATA));
	if (strcmp(before, value) == 0)
		return true;
	if (dprintf(unlocking->undo_fd, "%s\t%s\n", path, before) < 0)
		return problem_set(problem, false, "cannot write %s: %s", undo_path(call).text,
				   strerror(errno));
	log_info("setting %s to %s while recording", path, value);
	return write_switch(call, path, value, problem);
}

static bool is_chosen(const Gputap__Settings *settings, const Gputap__Gpu *gpu)
{
	bool is_listed = settings->n_gpus == 0;
	for (size_t i = 0; i < settings->n_gpus; i++)
		is_listed |= settings->gpus[i] == gpu->id;
	return is_listed;
}

bool unlock_switches(const struct call *call, const Gputap__Settings *settings, int *undo_fd,
		     struct problem *problem)
{
	struct path folder = undo_path(call);
	*strrchr(folder.text, '/') = '\0';
	mkdir(folder.text, 0755);
	*undo_fd = open_undo_file(call, O_CREAT);
	if (*undo_fd < 0 || flock(*undo_fd, LOCK_SH) < 0)
		return problem_set(problem, false,
				   "--unlock cannot keep its undo record in %s: %s; it needs root",
				   undo_path(call).text, strerror(errno));
	return for_each_switch(call, settings, set_switch, &(struct unlocking){ call, *undo_fd },
			       problem);
}

bool for_each_switch(const struct call *call, const Gputap__Settings *settings, switch_setter set,
		     void *data, struct problem *problem)
{
	struct connection connection;
	bool is_set = target_ask(&connection, call, &REQUEST(LIST, list, true), problem);
	const Gputap__Inventory *inventory = is_set ? connection.reply->inventory : NULL;
	for (size_t i = 0; inventory && i < inventory->n_gpus; i++) {
		const Gputap__Gpu *gpu = inventory->gpus[i];
		for (size_t j = 0; j < gpu->n_obstacles && is_set && is_chosen(settings, gpu);
		     j++) {
			const Gputap__Obstacle *obstacle = gpu->obstacles[j];
			if (obstacle->switch_path && obstacle->switch_value &&
			    is_switch(obstacle->switch_path))
				is_set = set(data, obstacle->switch_path, obstacle->switch_value,
					     problem);
		}
	}
	connection_close(&connection);
	return is_set;
}
