#include "cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool leads_to(const char *path, int fd)
{
	struct stat named, opened;
	return stat(path, &named) == 0 && fstat(fd, &opened) == 0 && is_same_file(&named, &opened);
}

bool destination_init(struct destination *destination, const struct call *call, const char *path,
		      struct problem *problem)
{
	*destination = (struct destination){
		.path = path,
		.fd = -1,
		.may_replace = call_option(call, "force") != NULL,
		.is_stdout = path && strcmp(path, "-") == 0,
	};
	if (destination->is_stdout && isatty(STDOUT_FILENO))
		return problem_set(problem, true,
				   "this output is not for a terminal; pass -o FILE");
	return true;
}

static bool is_ordinary_file(const char *path, int fd_of_dash, struct stat *status)
{
	return path &&
	       (strcmp(path, "-") == 0 ? fstat(fd_of_dash, status) : stat(path, status)) == 0 &&
	       S_ISREG(status->st_mode);
}

bool destination_is_input(const struct destination *destination, const char *input)
{
	struct stat read, written;
	return is_ordinary_file(input, STDIN_FILENO, &read) &&
	       is_ordinary_file(destination->path, STDOUT_FILENO, &written) &&
	       is_same_file(&read, &written);
}

static bool fail(const struct destination *destination, const char *action, int error,
		 struct problem *problem)
{
	return problem_set(problem, false, "cannot %s %s: %s", action, destination->path,
			   strerror(-error));
}

/* The path is absolute so that it still names the file if the working folder is removed. */
static void set_final_path(struct destination *destination, const char *path)
{
	char folder[PATH_MAX];
	bool is_relative = path[0] != '/' && getcwd(folder, sizeof(folder));
	format_into(destination->final_path, PATH_MAX, "%s%s%s", is_relative ? folder : "",
		    is_relative ? "/" : "", path);
}

/* Creates the final path with a suffix. This and the next two return 0 or a negative errno. */
static int create(struct destination *destination, const char *suffix)
{
	char path[PATH_MAX];
	if (snprintf(path, sizeof(path), "%s%s", destination->final_path, suffix) >= PATH_MAX)
		return -ENAMETOOLONG;
	int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return -errno;
	flock(fd, LOCK_EX | LOCK_NB);
	destination->fd = fd;
	memcpy(destination->written_path, path, sizeof(path));
	return 0;
}

/* A partial file that is already there may be all that a killed recording left. */
static int create_partial(struct destination *destination)
{
	char suffix[32] = ".partial";
	int error;
	for (int number = 2; (error = create(destination, suffix)) == -EEXIST; number++)
		format_into(suffix, sizeof(suffix), ".partial-%d", number);
	return error;
}

/* Several recordings may start within a second. */
static int create_dated(struct destination *destination)
{
	char date[32], suffix[16] = "";
	strftime(date, sizeof(date), "%Y%m%d-%H%M%S", localtime(&(time_t){ time(NULL) }));
	destination->path = destination->dated_name;
	int error = -EEXIST;
	for (int number = 2; error == -EEXIST; number++) {
		format_into(destination->dated_name, sizeof(destination->dated_name),
			    "gputap-%s%s.pftrace", date, suffix);
		set_final_path(destination, destination->path);
		error = create(destination, "");
		format_into(suffix, sizeof(suffix), "-%d", number);
	}
	return error;
}

static bool check_replacing(const struct destination *destination, struct problem *problem)
{
	int fd = open(destination->final_path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool is_locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
	close_fd(&fd);
	if (is_locked)
		return problem_set(problem, false, "%s is still being recorded, so it stays",
				   destination->path);
	return destination->may_replace ||
	       problem_set(problem, false, "%s exists; pass --force to replace it",
			   destination->path);
}

static bool open_existing(struct destination *destination, struct problem *problem)
{
	const char *path = destination->path;
	struct stat old;
	bool is_there = stat(path, &old) == 0;
	if (is_there && S_ISDIR(old.st_mode))
		return fail(destination, "create", -EISDIR, problem);
	/* A link stays, and what it leads to is replaced. */
	char real_path[PATH_MAX];
	bool is_file = is_there && S_ISREG(old.st_mode) && realpath(path, real_path);
	if (is_file)
		set_final_path(destination, real_path);
	if ((is_file || !destination->may_replace) && !check_replacing(destination, problem))
		return false;
	if (is_file && access(path, W_OK) < 0)
		return fail(destination, "replace", -errno, problem);
	if (is_there && !is_file) {
		destination->fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
		return destination->fd >= 0 || fail(destination, "open", -errno, problem);
	}
	int error = create_partial(destination);
	return !error || fail(destination, "create a file beside", error, problem);
}

bool destination_open(struct destination *destination, struct problem *problem)
{
	int error;
	if (destination->is_stdout) {
		destination->path = "standard output";
		destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
		error = destination->fd < 0 ? -errno : 0;
		dup2(STDERR_FILENO, STDOUT_FILENO);
	} else if (!destination->path) {
		error = create_dated(destination);
	} else {
		set_final_path(destination, destination->path);
		if ((error = create(destination, "")) == -EEXIST)
			return open_existing(destination, problem);
	}
	return !error || fail(destination, "create", error, problem);
}

bool destination_open_copy(struct destination *destination, const char *path,
			   struct problem *problem)
{
	*destination = (struct destination){ .path = path, .fd = -1, .may_replace = true };
	set_final_path(destination, path);
	int error = create_partial(destination);
	return !error || fail(destination, "create", error, problem);
}

bool destination_write(struct destination *destination, const void *data, size_t size,
		       struct problem *problem)
{
	int error = write_all(destination->fd, data, size);
	if (!error)
		destination->bytes += (off_t)size;
	else if (destination->written_path[0] && ftruncate(destination->fd, destination->bytes) < 0)
		log_debug("cannot cut %s back: %s", destination->path, strerror(errno));
	return !error || fail(destination, "write", error, problem);
}

static void make_folders_of(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0777);
	}
}

static void discard(struct destination *destination)
{
	if (leads_to(destination->written_path, destination->fd))
		unlink(destination->written_path);
	close_fd(&destination->fd);
}

bool destination_restore(struct destination *destination, struct problem *problem)
{
	int old_fd = destination->fd;
	if (!destination->written_path[0])
		return true;
	if (lseek(old_fd, 0, SEEK_END) < destination->bytes)
		return problem_set(problem, false, "another program has cut %s short",
				   destination->path);
	if (leads_to(destination->written_path, old_fd))
		return true;

	make_folders_of(destination->final_path);
	destination->fd = -1;
	int error = create(destination, "");
	if (error == -EEXIST)
		error = create_partial(destination);
	if (!error)
		error = copy_file(old_fd, destination->fd);
	close(old_fd);
	if (error) {
		discard(destination);
		return problem_set(problem, false, "%s was removed, and cannot be saved again: %s",
				   destination->path, strerror(-error));
	}
	log_info("%s was removed or moved, so it is saved again", destination->path);
	if (!leads_to(destination->path, destination->fd))
		destination->path = destination->final_path;
	return true;
}

/* A file's name reaches the disk with its folder, and its original may be removed next. */
static void sync_folder_of(const char *path)
{
	char *name = xasprintf("%.*s/", (int)(path_name(path) - path), path);
	int fd = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd >= 0)
		fsync(fd);
	close_fd(&fd);
	free(name);
}

static bool put_in_place(struct destination *destination, struct problem *problem)
{
	return check_replacing(destination, problem) &&
	       (rename(destination->written_path, destination->final_path) == 0 ||
		fail(destination, "replace", -errno, problem));
}

bool destination_close(struct destination *destination, enum destination_outcome outcome,
		       struct problem *problem)
{
	if (destination->fd < 0)
		return true;
	bool is_wanted = outcome == DESTINATION_WHOLE ||
			 (outcome == DESTINATION_PARTIAL && destination->bytes > 0);
	if (!is_wanted || !destination_restore(destination, problem)) {
		discard(destination);
		return !is_wanted;
	}

	/* A pipe or a device has no disk, and gives EINVAL. */
	bool is_saved = fsync(destination->fd) == 0 || errno == EINVAL ||
			fail(destination, "write", -errno, problem);
	close_fd(&destination->fd);
	destination->is_kept = destination->written_path[0];
	if (!destination->is_kept)
		return is_saved;
	if (strcmp(destination->written_path, destination->final_path) != 0) {
		bool replaces = is_saved && outcome == DESTINATION_WHOLE;
		if (replaces)
			is_saved = put_in_place(destination, problem);
		if (!replaces || !is_saved)
			destination->path = destination->written_path;
	}
	sync_folder_of(destination->final_path);
	return is_saved;
}

bool destination_save(struct destination *destination, const void *data, size_t size,
		      struct problem *problem)
{
	bool is_written = destination_open(destination, problem) &&
			  destination_write(destination, data, size, problem);
	return destination_close(destination, is_written ? DESTINATION_WHOLE : DESTINATION_UNWANTED,
				 problem) &&
	       is_written;
}
