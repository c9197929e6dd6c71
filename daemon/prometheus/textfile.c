#include "daemon/prometheus/textfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/problem.h"
#include "daemon/worker.h"

#define DISK_PATIENCE_NS (10 * NS_PER_S)
#define FILE_MODE 0644 /* node_exporter runs as another user */

struct textfile {
	struct job job;
	struct worker *worker;
	char *path;
	char *staged_path; /* node_exporter passes over it, as it does not end in ".prom" */
	bool is_ending;
	struct problem failure;

	/* These are the worker's while is_busy. Without a text, it removes the file. */
	bool is_busy;
	char *text;
	size_t size;
	int error;
};

/* The file is not synced: after a crash of the machine it is of no use anyway. */
static int write_staged(const struct textfile *file)
{
	/* Whoever else may write to the folder could have left a link under this name. */
	unlink(file->staged_path);
	int fd = open(file->staged_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
	if (fd < 0)
		return -errno;
	int error = fchmod(fd, FILE_MODE) < 0 ? -errno : write_all(fd, file->text, file->size);
	if (close(fd) < 0 && !error)
		error = -errno;
	return error;
}

static void run_job(struct job *job)
{
	struct textfile *file = (struct textfile *)job;
	file->error = file->text ? write_staged(file) : 0;
	if (file->text && !file->error && rename(file->staged_path, file->path) < 0)
		file->error = -errno;
	if (!file->text || file->error) {
		unlink(file->staged_path);
		unlink(file->path);
	}
}

/* The log has each failure once, and not at every try. */
static void fail(struct textfile *file, const char *reason)
{
	struct problem failure;
	problem_set(&failure, false, "cannot write %s: %s", file->path, reason);
	if (strcmp(failure.text, file->failure.text) != 0)
		log_error("%s", failure.text);
	file->failure = failure;
}

static void submit(struct textfile *file, char *text, size_t size)
{
	file->text = text;
	file->size = size;
	file->is_busy = true;
	worker_submit(file->worker, &file->job);
}

static void finish_job(struct job *job)
{
	struct textfile *file = (struct textfile *)job;
	bool was_writing = file->text != NULL;
	free(file->text);
	file->is_busy = false;
	if (file->error == -EROFS)
		fail(file, "the folder is read-only; under systemd, add it to ReadWritePaths=");
	else if (file->error)
		fail(file, strerror(-file->error));
	else
		file->failure.text[0] = '\0';
	if (file->is_ending && was_writing)
		submit(file, NULL, 0);
}

int textfile_create(struct textfile **created, struct loop *loop, const char *path)
{
	struct worker *worker;
	int error = worker_create(&worker, loop);
	if (error)
		return error;
	struct textfile *file = *created = xcalloc(1, sizeof(*file));
	*file = (struct textfile){
		.job = { run_job, finish_job },
		.worker = worker,
		.path = xstrdup(path),
		.staged_path = xasprintf("%s.new", path),
	};
	/* A daemon that was killed has left its file. */
	submit(file, NULL, 0);
	return 0;
}

void textfile_destroy(struct textfile *file)
{
	file->is_ending = true;
	if (!file->is_busy)
		submit(file, NULL, 0);
	if (!worker_destroy(file->worker)) {
		log_error("cannot remove %s: the disk does not answer", file->path);
		return;
	}
	free(file->path);
	free(file->staged_path);
	free(file);
}

void textfile_replace(struct textfile *file, char *text, size_t size)
{
	if (!file->is_busy) {
		submit(file, text, size);
		return;
	}
	free(text);
	if (worker_busy_ns(file->worker) > DISK_PATIENCE_NS)
		fail(file, "the disk does not answer");
}

const char *textfile_error(struct textfile *file)
{
	return file->failure.text;
}
