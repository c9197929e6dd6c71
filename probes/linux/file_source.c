#include "probes/linux/file_source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "probes/linux/runtime_pm.h"
#include "probes/offer.h"

#define SYSFS_FILE_MAX 4096

struct file {
	char *name;
	char *path;
	bool is_level;
	bool (*parse)(const char *text, int64_t *value);
	int fd;
};

static struct file *file_at(const struct source *source, uint32_t index)
{
	const struct array *files = source->data;
	return (struct file *)files->data + index;
}

/* Drivers say these while they suspend, reset or warm up. */
static bool is_temporary(ssize_t error)
{
	return error == -EBUSY || error == -EPERM || error == -EAGAIN || error == -ENODATA;
}

static void close_files(struct source *source)
{
	array_for_each(struct file, file, (struct array *)source->data)
		close_fd(&file->fd);
}

static int open_files(struct source *source, const struct source_request *request)
{
	int error = 0;
	bool any_opened = false;
	for (size_t i = 0; i < request->count; i++) {
		struct file *file = file_at(source, request->tags[i]);
		file->fd = root_open(O_RDONLY, "%s", file->path);
		any_opened |= file->fd >= 0;
		error = MIN(error, file->fd);
	}
	return any_opened ? 0 : error;
}

static int read_files(struct source *source, const struct source_request *request,
		      struct sample *sample)
{
	for (size_t i = 0; i < request->count; i++) {
		struct file *file = file_at(source, request->tags[i]);
		if (file->fd < 0)
			file->fd = root_open(O_RDONLY, "%s", file->path);
		char text[SYSFS_FILE_MAX];
		int64_t value;
		ssize_t length = reread_text(file->fd, text, sizeof(text));
		/* An open sysfs file stays dead once its device has gone, even if that returns. */
		if (length == -ENODEV)
			return -ENODEV;
		if (length < 0)
			sample->gap_reason =
				is_temporary(length) ? "the driver is busy" : "a read failed";
		if (length < 0 || !file->parse(text, &value))
			continue;

		union reading *reading = &sample->values[request->inputs[i]];
		if (file->is_level)
			reading->level = (double)value;
		else if (value >= 0)
			reading->total = (uint64_t)value;
	}
	return 0;
}

static void destroy(struct source *source)
{
	array_for_each(struct file, file, (struct array *)source->data) {
		free(file->name);
		free(file->path);
	}
	array_finish(source->data);
	free(source->data);
}

static const struct source_ops file_ops = {
	.open = open_files,
	.read = read_files,
	.close = close_files,
	.destroy = destroy,
};

struct source *file_source_create(struct gpu *gpu, const char *name, enum source_power power)
{
	struct source *source =
		source_create(gpu, name, &file_ops, xcalloc(1, sizeof(struct array)));
	source->power = power;
	return source;
}

static bool has_input(const struct source *source, const char *name)
{
	array_for_each(const struct file, file, (struct array *)source->data) {
		if (strcmp(file->name, name) == 0)
			return true;
	}
	return false;
}

static bool is_usable(struct source *source, const char *name, const char *path)
{
	if (source->power != SOURCE_HARMLESS && gpu_is_suspended(source->gpu))
		return root_exists("%s", path);

	char text[SYSFS_FILE_MAX];
	ssize_t length = root_read(text, sizeof(text), "%s", path);
	if (length >= 0 || is_temporary(length))
		return true;
	if (length != -ENOENT && length != -ENOTDIR)
		offer_blame_input(
			source, name,
			gpu_add_file_obstacle(source->gpu, source->name, path, (int)length));
	return false;
}

size_t file_source_add(struct source *source, const char *folder, const struct file_input *inputs,
		       size_t count)
{
	struct array *files = source->data;
	size_t count_before = array_count(files, struct file);
	for (const struct file_input *input = inputs; input < inputs + count; input++) {
		char path[2 * ROOT_PATH_MAX];
		format_into(path, sizeof(path), "%s/%s", folder, input->path);
		struct source_input declared = {
			.kind = input->kind,
			.tag = (uint32_t)array_count(files, struct file),
			.signals_work = input->signals_work,
		};
		if (has_input(source, input->name) || !is_usable(source, input->name, path) ||
		    source_add_input(source, input->name, declared) < 0)
			continue;

		*(struct file *)array_add(files, sizeof(struct file)) = (struct file){
			.name = xstrdup(input->name),
			.path = xstrdup(path),
			.is_level = input->kind == INPUT_LEVEL,
			.parse = input->parse ? input->parse : parse_integer,
			.fd = -1,
		};
	}
	return array_count(files, struct file) - count_before;
}
