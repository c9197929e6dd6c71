#include "daemon/sinks/trace_dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"

#define TRACE_NAMES "*.pftrace"
#define OWN_INCIDENT_NAMES "incident-[0-9]*-[0-9]*-[0-9]*.pftrace"
#define MAX_FILES_PER_SECOND 10000

struct path {
	char text[PATH_MAX];
};

static struct path path_of(const struct trace_dir *dir, const char *name)
{
	struct path path;
	format_into(path.text, sizeof(path.text), "%s/%s", dir->path, name);
	return path;
}

struct trace_dir *trace_dir_create(struct loop *loop, const char *path, int64_t quota_bytes,
				   gid_t group)
{
	struct worker *worker = worker_create(loop);
	if (!worker)
		return NULL;
	struct trace_dir *dir = xcalloc(1, sizeof(*dir));
	*dir = (struct trace_dir){ xstrdup(path), quota_bytes, group, .worker = worker };
	return dir;
}

void trace_dir_destroy(struct trace_dir *dir)
{
	if (!dir || !worker_destroy(dir->worker))
		return;
	array_finish(&dir->open_files);
	free(dir->path);
	free(dir);
}

static int compare_ages(const void *a, const void *b)
{
	const struct trace_file *left = a, *right = b;
	if (left->modified_ns != right->modified_ns)
		return left->modified_ns < right->modified_ns ? -1 : 1;
	return strcmp(left->name, right->name);
}

static bool look_up(const struct trace_dir *dir, const char *name, struct trace_file *file)
{
	struct stat status;
	if (strlen(name) >= sizeof(file->name) || fnmatch(TRACE_NAMES, name, FNM_PATHNAME) != 0 ||
	    lstat(path_of(dir, name).text, &status) < 0 || !S_ISREG(status.st_mode))
		return false;

	*file = (struct trace_file){
		.bytes = status.st_size,
		.modified_ns = status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec,
		.is_incident = fnmatch(OWN_INCIDENT_NAMES, name, 0) == 0,
	};
	format_into(file->name, sizeof(file->name), "%s", name);
	array_for_each(struct trace_file *, open, &dir->open_files) {
		if (strcmp((*open)->name, name) == 0) {
			file->is_open = true;
			file->bytes = (*open)->bytes;
		}
	}
	return true;
}

int trace_dir_list(const struct trace_dir *dir, struct array *files)
{
	DIR *folder = opendir(dir->path);
	if (!folder)
		return errno == ENOENT ? 0 : -errno;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		struct trace_file file;
		if (look_up(dir, entry->d_name, &file))
			array_append(files, &file, sizeof(file));
	}
	closedir(folder);
	if (files->size)
		qsort(files->data, array_count(files, struct trace_file), sizeof(struct trace_file),
		      compare_ages);
	return 0;
}

/* Whether a recording that grows so much leaves room for the next incident. */
static bool spares_incidents(const struct trace_dir *dir, int64_t bytes)
{
	int64_t set_aside_bytes = dir->set_aside_bytes;
	return dir->recording_bytes + bytes <=
	       dir->quota_bytes - MIN(set_aside_bytes, dir->quota_bytes / 2);
}

/*
 * Adds to `chosen` the oldest incidents, which together free `bytes`, or returns false. For a
 * recording they give way only while they fill over half of the quota, and the newest never does.
 */
static bool choose_incidents(const struct trace_dir *dir, const struct array *files, int64_t bytes,
			     bool is_for_incident, struct array *chosen)
{
	int64_t left_bytes = dir->used_bytes - dir->recording_bytes;
	array_for_each(const struct trace_file, file, files) {
		bool is_spared = !is_for_incident &&
				 (left_bytes <= dir->quota_bytes / 2 || left_bytes == file->bytes);
		if (bytes > 0 && file->is_incident && !file->is_open && !is_spared) {
			array_add_pointer(chosen, file);
			bytes -= file->bytes;
			left_bytes -= file->bytes;
		}
	}
	return bytes <= 0;
}

static bool has_room(const struct trace_dir *dir, int64_t bytes, bool is_incident)
{
	return dir->used_bytes + bytes <= dir->quota_bytes &&
	       (is_incident || spares_incidents(dir, bytes));
}

/* Counts again, since people remove traces behind our back. Nothing is removed in vain. */
static bool make_room(struct trace_dir *dir, int64_t bytes, bool is_incident)
{
	struct array files = { 0 }, chosen = { 0 };
	trace_dir_list(dir, &files);
	dir->used_bytes = dir->recording_bytes = 0;
	array_for_each(const struct trace_file, file, &files) {
		dir->used_bytes += file->bytes;
		dir->recording_bytes += file->is_incident ? 0 : file->bytes;
	}

	int64_t excess_bytes = dir->used_bytes + bytes - dir->quota_bytes;
	if ((is_incident || spares_incidents(dir, bytes)) &&
	    choose_incidents(dir, &files, excess_bytes, is_incident, &chosen)) {
		array_for_each(const struct trace_file *, file, &chosen) {
			if (trace_dir_remove(dir, (*file)->name) < 0)
				continue;
			dir->used_bytes -= (*file)->bytes;
			log_info("removed %s, the oldest incident, to stay within the quota",
				 (*file)->name);
		}
	}
	array_finish(&chosen);
	array_finish(&files);
	return has_room(dir, bytes, is_incident);
}

bool trace_dir_reserve(struct trace_dir *dir, struct trace_file *file, size_t size)
{
	int64_t bytes = (int64_t)size;
	if (!has_room(dir, bytes, file->is_incident) && !make_room(dir, bytes, file->is_incident))
		return false;
	dir->used_bytes += bytes;
	dir->recording_bytes += file->is_incident ? 0 : bytes;
	file->bytes += bytes;
	return true;
}

int trace_dir_create_file(struct trace_dir *dir, struct trace_file *file)
{
	bool is_shared = dir->group != NO_GROUP;
	if (mkdir(dir->path, 0700) == 0 && is_shared &&
	    chown(dir->path, (uid_t)-1, dir->group) == 0)
		chmod(dir->path, 0750);
	if (!make_room(dir, 1, file->is_incident))
		return -EDQUOT;

	char date[32];
	time_t now = time(NULL);
	strftime(date, sizeof(date), "%Y%m%d-%H%M%S", gmtime_r(&now, &(struct tm){ 0 }));
	int fd = -EEXIST;
	for (int number = 1; fd == -EEXIST && number <= MAX_FILES_PER_SECOND; number++) {
		format_into(file->name, sizeof(file->name), "%s-%s-%d.pftrace",
			    file->is_incident ? "incident" : "trace", date, number);
		fd = open(path_of(dir, file->name).text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			  0600);
		fd = fd < 0 ? -errno : fd;
	}
	if (fd < 0)
		return fd;

	struct stat status;
	bool has_group = fstat(fd, &status) == 0 && status.st_gid == dir->group;
	if (is_shared && (has_group || fchown(fd, (uid_t)-1, dir->group) == 0))
		fchmod(fd, 0640);
	array_add_pointer(&dir->open_files, file);
	return fd;
}

void trace_dir_release(struct trace_dir *dir, struct trace_file *file)
{
	array_remove_pointer(&dir->open_files, file);
	if (file->bytes == 0)
		trace_dir_remove(dir, file->name);
}

int trace_dir_open_for_reading(const struct trace_dir *dir, const char *name)
{
	struct trace_file file;
	if (!look_up(dir, name, &file))
		return -ENOENT;
	int fd = open(path_of(dir, name).text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int trace_dir_remove(const struct trace_dir *dir, const char *name)
{
	struct trace_file file;
	if (!look_up(dir, name, &file))
		return -ENOENT;
	if (file.is_open)
		return -EBUSY;
	return unlink(path_of(dir, name).text) < 0 ? -errno : 0;
}
