#include "cli/offline/scenes.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/log.h"

/* A name that comes again gets a number, so that each run's second lap meets the others' second. */
static char *name_scene(const struct mark *const *marks, size_t index)
{
	size_t count = 1;
	for (size_t i = 0; i < index; i++)
		count += strcmp(marks[i]->name, marks[index]->name) == 0;
	return count > 1 ? xasprintf("%s (%zu)", marks[index]->name, count)
			 : xstrdup(marks[index]->name);
}

static bool read_scenes(const char *path, const struct run *whole, const struct array *starts,
			scene_handler handle, void *data)
{
	const struct mark *const *marks = starts->data;
	size_t count = array_count(starts, const struct mark *);
	if (count == 0 || count > MAX_SCENES) {
		log_error("%s has %zu marks, and --scenes takes 1 to %d; `gputap mark` makes them",
			  path, count, MAX_SCENES);
		return false;
	}
	for (size_t i = 0; i < count; i++) {
		int64_t end_ns = i + 1 < count ? marks[i + 1]->time_ns : whole->end_ns;
		if (end_ns <= marks[i]->time_ns)
			continue;
		struct read_request request = { .from = { EDGE_AT, marks[i]->time_ns },
						.to = { EDGE_AT, end_ns } };
		struct run *run = input_read(path, &request);
		if (!run)
			return false;
		char *name = name_scene(marks, i);
		handle(data, name, run);
		free(name);
		run_destroy(run);
	}
	return true;
}

bool scenes_read(const struct call *call, const char *path, const struct read_request *request,
		 scene_handler handle, void *data)
{
	bool by_scene = call_option(call, "scenes");
	struct stat file;
	if (by_scene &&
	    (strcmp(path, "-") == 0 || (stat(path, &file) == 0 && !S_ISREG(file.st_mode)))) {
		log_error("--scenes reads a trace once for each scene, so %s must be a file", path);
		return false;
	}
	struct run *whole = input_read(path, request);
	if (!whole)
		return false;
	struct array starts = { 0 };
	array_for_each(const struct mark, mark, &whole->marks) {
		if (mark->kind == MARK_USER)
			array_add_pointer(&starts, mark);
	}
	if (!by_scene)
		handle(data, NULL, whole);
	bool is_read = !by_scene || read_scenes(path, whole, &starts, handle, data);
	array_finish(&starts);
	run_destroy(whole);
	return is_read;
}
