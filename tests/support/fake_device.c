#include "tests/support/fake_device.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

#define MAX_FDS 4096
#define MAX_CELLS 64

int ioctl(int fd, unsigned long request, ...);

static struct fake_file *_Atomic files[MAX_FDS];
static pthread_mutex_t hook_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool in_hook;

static void enter(void)
{
	pthread_mutex_lock(&hook_lock);
	in_hook = true;
}

static ssize_t leave(ssize_t result)
{
	in_hook = false;
	pthread_mutex_unlock(&hook_lock);
	if (result < 0)
		errno = (int)-result;
	return MAX(result, -1);
}

static struct fake_file *file_of(int fd)
{
	return !in_hook && fd >= 0 && fd < MAX_FDS ? files[fd] : NULL;
}

static const char *in_tree(char full[PATH_MAX], const char *folder, const char *path)
{
	const char *root = getenv("FAKE_ROOT");
	format_into(full, PATH_MAX, "%s%s%s", root ? root : "/nonexistent", folder, path);
	return full;
}

struct fake_file *fake_adopt(int fd, const struct fake_node *node)
{
	if (fd < 0 || fd >= MAX_FDS)
		abort();
	struct fake_file *file = xcalloc(1, sizeof(*file));
	*file = (struct fake_file){ .node = node, .fd = fd };
	files[fd] = file;
	return file;
}

static void forget(struct fake_file *file)
{
	files[file->fd] = NULL;
	free(file);
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

static bool is_node(const struct fake_node *node, int fd, const char *path)
{
	char full[PATH_MAX];
	struct stat opened, wanted;
	return strcmp(base_name(path), base_name(node->path)) == 0 && fstat(fd, &opened) == 0 &&
	       stat(in_tree(full, "", node->path), &wanted) == 0 &&
	       opened.st_dev == wanted.st_dev && opened.st_ino == wanted.st_ino;
}

int fake_openat(const struct fake_node *nodes, size_t count, int folder, const char *path,
		int flags, va_list mode)
{
	bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
	int fd = FAKE_NEXT(openat, "openat64")(folder, path, flags,
					       has_mode ? va_arg(mode, int) : 0);
	for (size_t i = 0; fd >= 0 && !in_hook && i < count; i++) {
		if (!is_node(&nodes[i], fd, path))
			continue;
		enter();
		struct fake_file *file = fake_adopt(fd, &nodes[i]);
		int error = nodes[i].open ? nodes[i].open(file) : 0;
		if (error < 0) {
			forget(file);
			close(fd);
		}
		return (int)leave(error < 0 ? error : fd);
	}
	return fd;
}

int fake_ioctl(int fd, unsigned long request, void *argument)
{
	struct fake_file *file = file_of(fd);
	if (!file || !file->node->ioctl)
		return FAKE_NEXT(ioctl, "ioctl")(fd, request, argument);
	enter();
	return (int)leave(file->node->ioctl(file, (uint32_t)request, argument));
}

ssize_t fake_read(int fd, void *buffer, size_t size)
{
	struct fake_file *file = file_of(fd);
	if (!file || !file->node->read)
		return FAKE_NEXT(read, "read")(fd, buffer, size);
	enter();
	return leave(file->node->read(file, buffer, size));
}

ssize_t fake_pread(int fd, void *buffer, size_t size, int64_t offset)
{
	struct fake_file *file = file_of(fd);
	if (!file || !file->node->read)
		return FAKE_NEXT(pread, "pread64")(fd, buffer, size, offset);
	return offset == 0 ? fake_read(fd, buffer, size) : 0;
}

int fake_close(int fd)
{
	struct fake_file *file = file_of(fd);
	if (file) {
		enter();
		if (file->node->close)
			file->node->close(file);
		forget(file);
		leave(0);
	}
	return FAKE_NEXT(close, "close")(fd);
}

int64_t fake_setting(const char *variable, int64_t fallback)
{
	const char *text = getenv(variable);
	return text ? (int64_t)strtoull(text, NULL, 0) : fallback;
}

volatile int64_t *fake_cell(const char *name)
{
	static struct cell {
		const char *name;
		int64_t *value;
	} cells[MAX_CELLS];
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	struct cell *cell = cells;
	while (cell->name && cell->name != name && strcmp(cell->name, name) != 0)
		cell++;
	if (!cell->name) {
		char path[PATH_MAX];
		mkdir(in_tree(path, "/cells", ""), 0777);
		int fd = open(in_tree(path, "/cells/", name), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
		if (cell == &cells[MAX_CELLS - 1] || ftruncate(fd, sizeof(int64_t)) < 0) {
			perror(path);
			abort();
		}
		cell->name = name;
		cell->value =
			mmap(NULL, sizeof(int64_t), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		close(fd);
	}
	pthread_mutex_unlock(&lock);
	return cell->value;
}

int64_t fake_file_number(const char *path, int64_t fallback)
{
	char full[PATH_MAX], text[32] = "";
	int fd = open(in_tree(full, "", path), O_RDONLY | O_CLOEXEC);
	ssize_t length = read(fd, text, sizeof(text) - 1);
	close_fd(&fd);
	return length > 0 ? strtoll(text, NULL, 0) : fallback;
}

struct fake_load fake_load(void)
{
	struct fake_load load = { .percent = 100 };
	char path[PATH_MAX];
	FILE *file = fopen(in_tree(path, "/work", ""), "rbe");
	if (file && (fread(&load, sizeof(load), 1, file) != 1 || fclose(file) != 0))
		abort();
	return load;
}

int64_t fake_work_ns(void)
{
	static _Atomic int64_t highest_ns;
	struct fake_load load = fake_load();
	/* The test dates a change of load a moment before it can be seen here. */
	int64_t work_ns = load.done_ns + (clock_now_ns() - load.since_ns) / 100 * load.percent;
	work_ns = MAX(highest_ns, work_ns);
	highest_ns = work_ns;
	return work_ns;
}
