#include "daemon/sinks/trace_dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"

#define TRACE_NAMES "*.pftrace"
#define MAX_NAMES_TRIED 100
#define MAX_PIECES_PER_WRITE 1024

struct path {
	char text[PATH_MAX];
};

static struct path path_of(const struct trace_dir *dir, const char *name)
{
	struct path path;
	format_into(path.text, sizeof(path.text), "%s/%s", dir->path, name);
	return path;
}

int trace_dir_create(struct trace_dir **dir, struct loop *loop, const char *path,
		     int64_t quota_bytes, gid_t group)
{
	struct worker *worker;
	int error = worker_create(&worker, loop);
	if (error)
		return error;
	*dir = xcalloc(1, sizeof(**dir));
	**dir = (struct trace_dir){ xstrdup(path), group, worker,
				    .quota.limit_bytes = quota_bytes };
	return 0;
}

void trace_dir_destroy(struct trace_dir *dir)
{
	if (!dir || !worker_destroy(dir->worker))
		return;
	array_finish(&dir->open_traces);
	quota_finish(&dir->quota);
	free(dir->path);
	free(dir);
}

int trace_dir_look_up(const struct trace_dir *dir, const char *name, struct trace_file *file)
{
	struct stat status;
	if (strlen(name) >= sizeof(file->name) || fnmatch(TRACE_NAMES, name, FNM_PATHNAME) != 0 ||
	    lstat(path_of(dir, name).text, &status) < 0 || !S_ISREG(status.st_mode))
		return -ENOENT;

	*file = (struct trace_file){
		.bytes = status.st_size,
		.modified_ns = status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec,
		.device = status.st_dev,
		.inode = status.st_ino,
	};
	format_into(file->name, sizeof(file->name), "%s", name);
	trace_file_parse_name(file);
	array_for_each(struct open_trace *, trace, &dir->open_traces) {
		const struct trace_file *open = &(*trace)->file;
		file->is_open |= open->device == file->device && open->inode == file->inode &&
				 strcmp(open->name, name) == 0;
	}
	return 0;
}

int trace_dir_list(const struct trace_dir *dir, struct array *files)
{
	DIR *folder = opendir(dir->path);
	if (!folder)
		return errno == ENOENT ? 0 : -errno;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		struct trace_file file;
		if (trace_dir_look_up(dir, entry->d_name, &file) == 0)
			array_append(files, &file, sizeof(file));
	}
	closedir(folder);
	if (files->size)
		qsort(files->data, array_count(files, struct trace_file), sizeof(struct trace_file),
		      trace_file_compare_ages);
	return 0;
}

/* Counts again, since people remove traces behind our back. */
static int make_room(struct trace_dir *dir, int64_t owner, int64_t bytes)
{
	struct array files = { 0 }, chosen = { 0 };
	int error = trace_dir_list(dir, &files);
	array_for_each(const struct trace_file, file, &files)
		dir->last_serial = MAX(dir->last_serial, file->serial);
	quota_choose(&dir->quota, &files, owner, bytes, &chosen);
	array_for_each(const struct trace_file *, file, &chosen) {
		if (trace_dir_remove(dir, (*file)->name) < 0)
			continue;
		quota_charge(&dir->quota, (*file)->owner, -(*file)->bytes);
		log_info("removed %s, an old incident, to stay within the quota", (*file)->name);
	}
	array_finish(&chosen);
	array_finish(&files);
	return error || quota_allows(&dir->quota, owner, bytes) ? error : -EDQUOT;
}

/*
 * Returns the descriptor of an empty file with room for file->bytes. It keeps a name that is free.
 */
static int create_file(struct trace_dir *dir, struct trace_file *file)
{
	bool is_shared = dir->group != NO_GROUP;
	if (mkdir(dir->path, 0700) == 0 && is_shared &&
	    chown(dir->path, (uid_t)-1, dir->group) == 0)
		chmod(dir->path, 0750);
	int error = make_room(dir, file->owner, MAX(file->bytes, 1));
	if (error)
		return error;

	int fd = -EEXIST;
	for (int tried = 0; fd == -EEXIST && tried < MAX_NAMES_TRIED; tried++) {
		if (tried || !file->name[0]) {
			file->serial = ++dir->last_serial;
			trace_file_make_name(file);
		}
		fd = open(path_of(dir, file->name).text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
			  0600);
		fd = fd < 0 ? -errno : fd;
	}
	if (fd < 0)
		return fd;

	/* gputap refuses to replace a locked file, by whatever path it reaches it. */
	flock(fd, LOCK_EX | LOCK_NB);
	struct stat status = { 0 };
	bool has_group = fstat(fd, &status) == 0 && status.st_gid == dir->group;
	if (is_shared && (has_group || fchown(fd, (uid_t)-1, dir->group) == 0))
		fchmod(fd, 0640);
	file->device = status.st_dev;
	file->inode = status.st_ino;
	return fd;
}

static bool is_in_place(const struct trace_dir *dir, const struct open_trace *trace)
{
	struct stat status;
	return lstat(path_of(dir, trace->file.name).text, &status) == 0 &&
	       status.st_dev == trace->file.device && status.st_ino == trace->file.inode;
}

/* The descriptor still reaches the contents, whatever has become of the name. */
static int restore(struct trace_dir *dir, struct open_trace *trace)
{
	struct stat status;
	if (fstat(trace->fd, &status) < 0)
		return -errno;
	if (status.st_size != trace->file.bytes)
		return -ESTALE;
	if (is_in_place(dir, trace))
		return 0;

	struct trace_file copy = trace->file;
	int fd = create_file(dir, &copy);
	if (fd < 0)
		return fd;
	int error = copy_file(trace->fd, fd);
	if (!error && fdatasync(fd) < 0)
		error = -errno;
	if (error) {
		unlink(path_of(dir, copy.name).text);
		close(fd);
		return error;
	}
	log_info("%s was taken away while it was written, and is saved again as %s",
		 trace->file.name, path_of(dir, copy.name).text);
	quota_charge(&dir->quota, copy.owner, copy.bytes);
	close(trace->fd);
	*trace = (struct open_trace){ .file = copy, .fd = fd };
	return 0;
}

void trace_dir_restore(struct trace_dir *dir)
{
	array_for_each(struct open_trace *, trace, &dir->open_traces) {
		if (!(*trace)->error)
			(*trace)->error = restore(dir, *trace);
	}
}

/* In as few calls as may be, so that being killed is unlikely to tear a packet. */
static int write_pieces(int fd, struct iovec *piece, size_t count)
{
	while (count > 0) {
		ssize_t written = writev(fd, piece, (int)MIN(count, MAX_PIECES_PER_WRITE));
		if (written < 0)
			return -errno;
		size_t left = (size_t)written;
		for (; count > 0 && left >= piece->iov_len; piece++, count--)
			left -= piece->iov_len;
		if (count > 0)
			*piece = (struct iovec){ (char *)piece->iov_base + left,
						 piece->iov_len - left };
	}
	return 0;
}

static int append(struct trace_dir *dir, struct open_trace *trace, struct array *pieces,
		  int64_t bytes)
{
	struct trace_file *file = &trace->file;
	if (trace->fd < 0) {
		if ((trace->fd = create_file(dir, file)) < 0)
			return trace->fd;
		array_add_pointer(&dir->open_traces, trace);
	}
	if (bytes == 0)
		return 0;
	int error = restore(dir, trace);
	if (!error && quota_wants_room(&dir->quota, file->owner, bytes))
		error = make_room(dir, file->owner, bytes);
	if (error)
		return error;

	/* A write that fails half-way is taken back, so that the file ends with a whole packet. */
	if ((error = write_pieces(trace->fd, pieces->data, array_count(pieces, struct iovec))))
		return ftruncate(trace->fd, file->bytes) < 0 ? -errno : error;
	file->bytes += bytes;
	quota_charge(&dir->quota, file->owner, bytes);

	/* An incident is synced, as the machine may be about to hang. */
	return file->owner != OWNER_RECORDINGS && fdatasync(trace->fd) < 0 ? -errno : 0;
}

void trace_dir_append(struct trace_dir *dir, struct open_trace *trace, struct array *pieces,
		      size_t size)
{
	if (!trace->error)
		trace->error = append(dir, trace, pieces, (int64_t)size);
}

void trace_dir_close(struct trace_dir *dir, struct open_trace *trace)
{
	if (trace->fd >= 0 && trace->file.bytes == 0 && is_in_place(dir, trace))
		unlink(path_of(dir, trace->file.name).text);
	array_remove_pointer(&dir->open_traces, trace);
	close_fd(&trace->fd);
}

int trace_dir_open_for_reading(const struct trace_dir *dir, const char *name)
{
	if (trace_dir_look_up(dir, name, &(struct trace_file){ 0 }) < 0)
		return -ENOENT;
	int fd = open(path_of(dir, name).text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int trace_dir_remove(const struct trace_dir *dir, const char *name)
{
	struct trace_file file;
	if (trace_dir_look_up(dir, name, &file) < 0)
		return -ENOENT;
	if (file.is_open)
		return -EBUSY;
	return unlink(path_of(dir, name).text) < 0 ? -errno : 0;
}
