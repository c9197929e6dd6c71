#include "probes/linux/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "gputap-"

/* A new instance inherits the global options, and some of those change how lines look. */
static const struct {
	const char *file;
	const char *value;
} settings[] = {
	{ "trace_clock", "boot" },
	{ "buffer_size_kb", "256" },
	{ "options/disable_on_free", "1" },
	{ "options/context-info", "1" },
	{ "options/latency-format", "0" },
	{ "options/raw", "0" },
	{ "options/hex", "0" },
	{ "options/bin", "0" },
};

int tracefs_find(const char **mount)
{
	*mount = "/sys/kernel/tracing";
	if (root_access("%s/instances", *mount) == -ENOENT &&
	    root_access("/sys/kernel/debug/tracing/instances") == 0)
		*mount = "/sys/kernel/debug/tracing";
	int fd = root_open(O_RDONLY | O_DIRECTORY, "%s/instances", *mount);
	int error = fd < 0 ? fd : root_may_write("%s/instances", *mount);
	close_fd(&fd);
	return error;
}

static int write_setting(const struct tracefs_instance *instance, const char *file,
			 const char *value)
{
	int fd = root_open(O_WRONLY, "%s/%s", instance->folder, file);
	int error = fd < 0 ? fd : write_all(fd, value, strlen(value));
	close_fd(&fd);
	return error;
}

/* Removes instances that a killed recorder left. The kernel keeps any that is in use. */
static void remove_abandoned(int instances_fd, const char *mount)
{
	struct array names = { 0 };
	root_list(&names, PREFIX "*", "%s/instances", mount);
	array_for_each(const struct root_entry, name, &names)
		unlinkat(instances_fd, name->name, AT_REMOVEDIR);
	array_finish(&names);
}

static int make_folder(struct tracefs_instance *instance, const char *mount)
{
	static atomic_uint serial;
	int fd = root_open(O_RDONLY | O_DIRECTORY, "%s/instances", mount);
	if (fd < 0)
		return fd;
	remove_abandoned(fd, mount);

	char name[32];
	format_into(name, sizeof(name), PREFIX "%d-%u", (int)getpid(), serial++);
	format_into(instance->folder, sizeof(instance->folder), "%s/instances/%s", mount, name);
	int error = mkdirat(fd, name, 0700) < 0 ? -errno : 0;
	close_fd(&fd);
	return error;
}

int tracefs_instance_init(struct tracefs_instance *instance, const char *mount)
{
	instance->start = instance->end = 0;
	instance->pipe_fd = -1;
	int error = make_folder(instance, mount);
	if (error)
		return error;

	instance->guard_fd = root_open(O_WRONLY, "%s/free_buffer", instance->folder);
	error = MIN(instance->guard_fd, 0);
	for (size_t i = 0; !error && i < ARRAY_LEN(settings); i++)
		error = write_setting(instance, settings[i].file, settings[i].value);
	if (!error) {
		instance->pipe_fd =
			root_open(O_RDONLY | O_NONBLOCK, "%s/trace_pipe", instance->folder);
		error = MIN(instance->pipe_fd, 0);
	}
	if (error)
		tracefs_instance_finish(instance);
	return error;
}

void tracefs_instance_finish(struct tracefs_instance *instance)
{
	close_fd(&instance->pipe_fd);
	close_fd(&instance->guard_fd);
	const char *name = strrchr(instance->folder, '/') + 1;
	int fd = root_open(O_RDONLY | O_DIRECTORY, "%.*s", (int)(name - instance->folder),
			   instance->folder);
	if (fd >= 0)
		unlinkat(fd, name, AT_REMOVEDIR);
	close_fd(&fd);
}

int tracefs_enable(const struct tracefs_instance *instance, const char *event)
{
	char file[ROOT_PATH_MAX];
	format_into(file, sizeof(file), "events/%s/enable", event);
	return write_setting(instance, file, "1");
}

int tracefs_next_line(struct tracefs_instance *instance, const char **line)
{
	char *buffer = instance->buffer, *newline;
	while (!(newline =
			 memchr(buffer + instance->start, '\n', instance->end - instance->start))) {
		/* No event is long enough to fill the buffer, so a line that does is dropped. */
		instance->end = (instance->end - instance->start) % TRACEFS_BUFFER_SIZE;
		memmove(buffer, buffer + instance->start, instance->end);
		instance->start = 0;
		ssize_t length = read(instance->pipe_fd, buffer + instance->end,
				      TRACEFS_BUFFER_SIZE - instance->end);
		if (length <= 0)
			return length == 0 ? -EAGAIN : -errno;
		instance->end += (size_t)length;
	}
	*newline = '\0';
	*line = buffer + instance->start;
	instance->start = (size_t)(newline + 1 - buffer);
	return 0;
}
