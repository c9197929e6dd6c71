#include "probes/linux/file_source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "probes/linux/runtime_pm.h"
#include "probes/offer.h"

#define SYSFS_FILE_MAX 4096

/* An input's tag is the index of its first file. Further files of its name are chained to that. */
struct file {
	char *name;
	char *path;
	bool is_level;
	bool (*parse)(const char *text, int64_t *value);
	enum file_choice choice;
	uint32_t next; /* 0 at the end of the chain */
	int fd;
	bool is_passed_over; /* another of its name proved alive first */
	bool repeats_path;   /* of the one before it */
};

/* The last read of this tick. */
struct file_text {
	const struct file *file;
	ssize_t length;
	char text[SYSFS_FILE_MAX];
};

static struct file *file_at(const struct source *source, uint32_t index)
{
	const struct array *files = source->data;
	return (struct file *)files->data + index;
}

static struct file *next_file(const struct source *source, const struct file *file)
{
	return file->next ? file_at(source, file->next) : NULL;
}

/* Drivers give these errors while they suspend, reset or warm up. */
static bool is_temporary(ssize_t error)
{
	return error == -EBUSY || error == -EPERM || error == -EAGAIN || error == -ENODATA;
}

static void close_files(struct source *source)
{
	array_for_each(struct file, file, (struct array *)source->data) {
		close_fd(&file->fd);
		file->is_passed_over = false;
	}
}

static int open_files(struct source *source, const struct source_request *request)
{
	int error = 0;
	bool any_opened = false;
	for (size_t i = 0; i < request->count; i++) {
		for (struct file *file = file_at(source, request->tags[i]); file;
		     file = next_file(source, file)) {
			file->fd = root_open(O_RDONLY, "%s", file->path);
			any_opened |= file->fd >= 0;
			error = MIN(error, file->fd);
		}
	}
	return any_opened ? 0 : error;
}

/* -EBADMSG if the text holds no reading. */
static int read_file(struct file *file, struct file_text *last, int64_t *value)
{
	if (!file->repeats_path || last->file != file - 1) {
		if (file->fd < 0)
			file->fd = root_open(O_RDONLY, "%s", file->path);
		last->length = file->fd < 0 ? file->fd
					    : reread_text(file->fd, last->text, sizeof(last->text));
	}
	last->file = file;
	if (last->length < 0)
		return (int)last->length;
	return file->parse(last->text, value) ? 0 : -EBADMSG;
}

/* A file that is busy or refused may be the best or the highest, so no other stands in for it. */
static int read_chain(const struct source *source, struct file *first, struct file_text *last,
		      int64_t *value)
{
	int result = -EBADMSG;
	for (struct file *file = first; file; file = next_file(source, file)) {
		int64_t reading;
		int error = file->is_passed_over ? -EBADMSG : read_file(file, last, &reading);
		if (error == -EBADMSG || error == -ENODATA)
			continue;
		if (error < 0)
			return error;
		*value = result == 0 ? MAX(*value, reading) : reading;
		result = 0;
		for (struct file *other = first; other && file->choice == FILE_FIRST_ALIVE;
		     other = next_file(source, other))
			other->is_passed_over = other != file;
	}
	return result;
}

static int read_files(struct source *source, const struct source_request *request,
		      struct sample *sample)
{
	struct file_text last;
	last.file = NULL;
	for (size_t i = 0; i < request->count; i++) {
		struct file *file = file_at(source, request->tags[i]);
		int64_t value = 0;
		int error = file->next ? read_chain(source, file, &last, &value)
				       : read_file(file, &last, &value);
		/* An open sysfs file stays dead once its device has gone, even if that returns. */
		if (error == -ENODEV)
			return error;
		if (error < 0 && error != -EBADMSG)
			sample->gap_reason = is_temporary(error) ? "the driver is busy"
					     : error == -EACCES  ? "a file is closed to gputap"
								 : "a read failed";
		if (error < 0)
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

static struct file *last_file_of(const struct source *source, const char *name)
{
	array_for_each(struct file, file, (struct array *)source->data) {
		if (!file->next && strcmp(file->name, name) == 0)
			return file;
	}
	return NULL;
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
		struct file *namesake = last_file_of(source, input->name);
		if ((namesake && input->choice == FILE_FIRST_READABLE) ||
		    !is_usable(source, input->name, path))
			continue;
		if (namesake)
			namesake->next = declared.tag;
		else if (source_add_input(source, input->name, declared) < 0)
			continue;

		bool repeats_path =
			declared.tag && strcmp(file_at(source, declared.tag - 1)->path, path) == 0;
		*(struct file *)array_add(files, sizeof(struct file)) = (struct file){
			.name = xstrdup(input->name),
			.path = xstrdup(path),
			.is_level = input->kind == INPUT_LEVEL,
			.parse = input->parse ? input->parse : parse_integer,
			.choice = input->choice,
			.fd = -1,
			.repeats_path = repeats_path,
		};
	}
	return array_count(files, struct file) - count_before;
}
