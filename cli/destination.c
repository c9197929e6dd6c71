#include "cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"

int destination_init(struct destination *destination, const struct call *call, const char *path)
{
	*destination = (struct destination){
		.path = path,
		.fd = -1,
		.may_replace = call_option(call, "force") != NULL,
		.is_stdout = path && strcmp(path, "-") == 0,
	};
	if (destination->is_stdout && isatty(STDOUT_FILENO))
		return call_mistake(call, "this output is not for a terminal; pass -o FILE");
	return EXIT_SUCCESS;
}

static int create(const char *path)
{
	return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

/* Several recordings may start within a second. */
static int create_dated(struct destination *destination)
{
	char date[32], suffix[16] = "";
	strftime(date, sizeof(date), "%Y%m%d-%H%M%S", localtime(&(time_t){ time(NULL) }));
	destination->path = destination->dated_name;
	for (int number = 2;; number++) {
		format_into(destination->dated_name, sizeof(destination->dated_name),
			    "gputap-%s%s.pftrace", date, suffix);
		int fd = create(destination->path);
		if (fd >= 0 || errno != EEXIST)
			return fd;
		format_into(suffix, sizeof(suffix), "-%d", number);
	}
}

static int create_named(struct destination *destination)
{
	int fd = create(destination->path);
	if (fd >= 0 || errno != EEXIST)
		return fd;

	struct stat old;
	bool is_there = stat(destination->path, &old) == 0;
	if (!destination->may_replace) {
		errno = is_there && S_ISDIR(old.st_mode) ? EISDIR : EEXIST;
		return -1;
	}
	destination->holds_old_file = is_there && S_ISREG(old.st_mode);
	return open(destination->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
}

static int take_stdout(struct destination *destination)
{
	destination->path = "standard output";
	int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	return fd;
}

bool destination_open(struct destination *destination)
{
	if (destination->is_stdout)
		destination->fd = take_stdout(destination);
	else if (destination->path)
		destination->fd = create_named(destination);
	else
		destination->fd = create_dated(destination);

	if (destination->fd < 0 && errno == EEXIST)
		log_error("%s exists; pass --force to replace it", destination->path);
	else if (destination->fd < 0)
		log_error("cannot create %s: %s", destination->path, strerror(errno));
	return destination->fd >= 0;
}

static int discard_old_file(struct destination *destination)
{
	if (ftruncate(destination->fd, 0) < 0)
		return -errno;
	destination->holds_old_file = false;
	/* Its mode may let anyone read it. */
	fchmod(destination->fd, 0600);
	return 0;
}

bool destination_write(struct destination *destination, const void *data, size_t size)
{
	int error = destination->holds_old_file ? discard_old_file(destination) : 0;
	if (!error)
		error = write_all(destination->fd, data, size);
	if (!error) {
		destination->bytes += (off_t)size;
		return true;
	}

	log_error("cannot write %s: %s", destination->path, strerror(-error));
	/* Stdout may be a file that had something in it, as with `>>`. */
	if (!destination->is_stdout && ftruncate(destination->fd, destination->bytes) < 0)
		log_debug("cannot cut %s back: %s", destination->path, strerror(errno));
	return false;
}

bool destination_close(struct destination *destination, bool is_wanted)
{
	if (destination->fd < 0)
		return true;
	struct stat file;
	bool is_ours = !destination->is_stdout && !destination->holds_old_file &&
		       fstat(destination->fd, &file) == 0 && S_ISREG(file.st_mode);
	destination->is_kept = is_ours && is_wanted && destination->bytes > 0;
	if (is_ours && !destination->is_kept && lstat(destination->path, &file) == 0 &&
	    S_ISREG(file.st_mode))
		unlink(destination->path);

	bool is_closed = close(destination->fd) == 0;
	if (!is_closed)
		log_error("cannot write %s: %s", destination->path, strerror(errno));
	destination->fd = -1;
	return is_closed;
}
