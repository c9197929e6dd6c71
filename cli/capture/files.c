#include "cli/capture/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/capture/redact.h"
#include "cli/verb.h"
#include "probes/linux/number_list.h"
#include "probes/linux/process.h"
#include "probes/refusals.h"
#include "probes/root.h"

#define MAX_FILE_BYTES ((size_t)64 * 1024)

struct used_path {
	char *path;
	int errors[ROOT_CALL_COUNT]; /* of the latest call of each kind */
	char *link_name;
	struct array content;
	bool is_read;
};

/* These are static, since a probe that hangs in its driver may outlast the capture. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct array used_paths; /* struct used_path, in the order of strcmp */

static bool is_before(const void *used, const void *path)
{
	return strcmp(((const struct used_path *)used)->path, path) < 0;
}

/* This and get_path need the lock. */
static struct used_path *find_path(const char *path, size_t *place)
{
	struct used_path *all = used_paths.data;
	*place = array_find_place(&used_paths, sizeof(*all), path, is_before);
	bool is_inside = *place < array_count(&used_paths, struct used_path);
	return is_inside && strcmp(all[*place].path, path) == 0 ? &all[*place] : NULL;
}

static struct used_path *get_path(const char *path)
{
	size_t place;
	struct used_path *used = find_path(path, &place);
	if (!used) {
		used = array_insert(&used_paths, place, sizeof(*used));
		used->path = xstrdup(path);
	}
	return used;
}

/* A replay gives these errors by itself, since it lacks the file or the link. */
static bool is_absence(const struct root_event *event)
{
	return event->result == -ENOENT || event->result == -ENOTDIR ||
	       (event->call == ROOT_READLINK && event->result == -EINVAL);
}

static void note_call(const struct root_event *event)
{
	/* A process that refuses us, or has gone, is not mentioned. */
	if (is_absence(event) ||
	    (event->result < 0 && fnmatch("/proc/[0-9]*", event->path, 0) == 0))
		return;
	pthread_mutex_lock(&lock);
	struct used_path *used = get_path(event->path);
	used->errors[event->call] = MIN(event->result, 0);
	if (event->call == ROOT_READLINK && event->result >= 0 && !used->link_name)
		used->link_name = xstrdup(path_name(event->target));
	pthread_mutex_unlock(&lock);
}

static bool is_read(const char *path)
{
	size_t place;
	pthread_mutex_lock(&lock);
	const struct used_path *used = find_path(path, &place);
	bool has_content = used && used->is_read;
	pthread_mutex_unlock(&lock);
	return has_content;
}

static int read_whole(int fd, struct array *content)
{
	char piece[4096];
	ssize_t size = 0;
	while (content->size < MAX_FILE_BYTES &&
	       (size = pread(fd, piece, sizeof(piece), (off_t)content->size)) > 0)
		array_append(content, piece, (size_t)size);
	return size < 0 ? -errno : 0;
}

/*
 * The file is read just as the probe opens it, so the gate that lets the GPU sleep covers this read
 * too. A read that fails is replayed as an open that does.
 */
static void note_content(const char *path, int fd)
{
	struct array content = { 0 };
	int error = read_whole(fd, &content);
	if (!redact_content(path, &content) || error) {
		array_finish(&content);
		if (error)
			note_call(&(struct root_event){ ROOT_OPEN, path, .result = error });
		return;
	}
	pthread_mutex_lock(&lock);
	struct used_path *used = get_path(path);
	array_finish(&used->content);
	used->content = content;
	used->is_read = true;
	used->errors[ROOT_OPEN] = 0;
	pthread_mutex_unlock(&lock);
}

/* Probes list the processes in a driver's folder by its descriptor, which root.c cannot see. */
static void note_numbered_entries(const char *path, int fd)
{
	int folder = openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct number_list numbers;
	number_list_init(&numbers, folder);
	while (number_list_next(&numbers) >= 0) {
		char *entry = xasprintf("%s/%s", path, numbers.name);
		if (redaction_for(entry) != REDACT_ALL)
			note_call(&(struct root_event){ .call = ROOT_STAT, .path = entry });
		free(entry);
	}
	close_fd(&folder);
}

static void observe(const struct root_event *event)
{
	enum redaction redaction = redaction_for(event->path);
	if (redaction == REDACT_ALL || strchr(event->path, '\n'))
		return;
	bool is_open = event->call == ROOT_OPEN && event->result >= 0;
	if (!is_open || event->flags != O_RDONLY || redaction != REDACT_SOME)
		note_call(event);
	else if (!is_read(event->path))
		note_content(event->path, event->result);
	if (is_open && (event->flags & O_DIRECTORY))
		note_numbered_entries(event->path, event->result);
}

void captured_files_begin(void)
{
	root_observe(observe);
}

static void *keep(struct pool *pool, const void *data, size_t size)
{
	void *copy = pool_alloc(pool, size + 1, 1);
	return size ? memcpy(copy, data, size) : copy;
}

static char *keep_text(struct pool *pool, const char *text)
{
	char *copy = keep(pool, text, strlen(text));
	redact_uuids(copy, strlen(copy));
	return copy;
}

/* NULL if it is not known to exist. A file that no probe read is there, and empty. */
static Gputap__CapturedFile *describe_file(const struct used_path *used, struct pool *pool)
{
	struct stat status = { .st_mode = S_IFREG };
	if (strcmp(strrchr(used->path, '/'), "/.") == 0)
		return NULL;
	if (!used->is_read && !used->link_name && root_stat(&status, "%s", used->path) < 0)
		return NULL;
	Gputap__CapturedFile *file = pool_alloc(pool, 1, sizeof(*file));
	gputap__captured_file__init(file);
	file->path = keep_text(pool, used->path);
	file->link_name = used->link_name ? keep_text(pool, used->link_name) : NULL;
	file->has_content = !used->link_name && !S_ISDIR(status.st_mode);
	file->content = (ProtobufCBinaryData){ used->content.size,
					       keep(pool, used->content.data, used->content.size) };
	return file;
}

static void add_refusals(const struct used_path *used, struct pool *pool, struct array *lines)
{
	for (enum root_call call = 0; call < ROOT_CALL_COUNT; call++) {
		if (!used->errors[call] || used->is_read)
			continue;
		char *line = refusal_format(root_call_names[call], used->path, used->errors[call]);
		array_add_pointer(lines, keep_text(pool, line));
		free(line);
	}
}

void captured_files_end(Gputap__Capture *capture, struct pool *pool)
{
	root_observe(NULL);
	pthread_mutex_lock(&lock);
	/* Closed processes are not listed. This makes a replay take itself for a container. */
	if (root_exists("/proc") && !process_all_are_readable())
		get_path("/proc/self/ns/pid")->is_read = true;

	struct array files = { 0 }, refusals = { 0 };
	array_for_each(struct used_path, used, &used_paths) {
		Gputap__CapturedFile *file = describe_file(used, pool);
		if (file)
			array_add_pointer(&files, file);
		add_refusals(used, pool, &refusals);
		free(used->path);
		free(used->link_name);
		array_finish(&used->content);
	}
	array_finish(&used_paths);
	pthread_mutex_unlock(&lock);
	capture->files = pool_adopt_pointers(pool, &files, &capture->n_files);
	capture->refusals = pool_adopt_pointers(pool, &refusals, &capture->n_refusals);
}
