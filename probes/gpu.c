#include "probes/gpu.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "probes/absence.h"

struct gpu *gpu_create(uint32_t id, const struct gpu_identity *identity)
{
	struct gpu *gpu = xcalloc(1, sizeof(*gpu));
	gpu->id = id;
	gpu->identity = *identity;
	gpu->power.status_fd = -1;
	return gpu;
}

void gpu_destroy(struct gpu *gpu)
{
	if (!gpu)
		return;
	sources_finish(&gpu->sources);
	array_for_each(struct obstacle, obstacle, &gpu->obstacles) {
		free(obstacle->reason);
		free(obstacle->fix);
		free(obstacle->switch_path);
		free(obstacle->closed_file);
	}
	array_finish(&gpu->obstacles);
	absences_finish(&gpu->absences);
	close_fd(&gpu->power.status_fd);
	free(gpu);
}

struct source *source_create(struct gpu *gpu, const char *name, const struct source_ops *ops,
			     void *data)
{
	struct source *source = source_create_in(&gpu->sources, name, ops, data);
	source->gpu = gpu;
	source->absences = &gpu->absences;
	return source;
}

void gpu_find_driver_version(struct gpu *gpu)
{
	struct gpu_identity *identity = &gpu->identity;
	char *version = identity->driver_version, release[64];
	size_t size = sizeof(identity->driver_version);
	if (!version[0] && identity->device_dir[0])
		root_read(version, size, "%s/driver/module/version", identity->device_dir);
	/* Android's policy closes this file. */
	if (!version[0] && !root_is_android() &&
	    root_read(release, sizeof(release), "/proc/sys/kernel/osrelease") > 0)
		format_into(version, size, "Linux %s", release);
}

bool gpu_has_driver(const struct gpu *gpu, const char *driver)
{
	return strcmp(gpu->identity.driver, driver) == 0;
}

const struct obstacle *gpu_add_obstacle(struct gpu *gpu, const char *source, const char *fix,
					const char *reason_format, ...)
{
	/* Every fix but a switch takes a privilege, and a phone's owner has none to give. */
	bool is_policy = fix && root_is_android();
	va_list arguments;
	va_start(arguments, reason_format);
	struct obstacle obstacle = {
		.source = source,
		.reason = xvasprintf(reason_format, arguments),
		.fix = fix ? xstrdup(is_policy ? POLICY_FIX : fix) : NULL,
		.is_policy = is_policy,
	};
	va_end(arguments);

	/* One file may serve several inputs. */
	array_for_each(const struct obstacle, known, &gpu->obstacles) {
		if (strcmp(known->source, source) == 0 &&
		    strcmp(known->reason, obstacle.reason) == 0) {
			free(obstacle.reason);
			free(obstacle.fix);
			return known;
		}
	}
	return memcpy(array_add(&gpu->obstacles, sizeof(obstacle)), &obstacle, sizeof(obstacle));
}

void gpu_add_quiet_obstacle(struct gpu *gpu, const char *source, const char *fix,
			    const char *reason)
{
	((struct obstacle *)gpu_add_obstacle(gpu, source, fix, "%s", reason))->is_quiet = true;
}

void gpu_add_switch(struct gpu *gpu, const char *source, const char *path, const char *value,
		    const char *reason)
{
	struct obstacle obstacle = {
		.source = source,
		.reason = xstrdup(reason),
		.fix = root_is_android()
			       ? xasprintf("record with --unlock, which adds the %s", source)
			       : xasprintf("record with --unlock, or as root: echo %s > %s", value,
					   path),
		.switch_path = xstrdup(path),
		.switch_value = value,
	};
	array_append(&gpu->obstacles, &obstacle, sizeof(obstacle));
}

const struct obstacle *gpu_add_file_obstacle(struct gpu *gpu, const char *source, const char *path,
					     int error)
{
	char fix[2 * ROOT_PATH_MAX];
	format_into(fix, sizeof(fix), "run as root, or join the group that `ls -l %s` shows", path);
	struct obstacle *obstacle = (struct obstacle *)gpu_add_obstacle(
		gpu, source, error == -EACCES ? fix : NULL, "%s: %s", path, strerror(-error));
	if (obstacle->is_policy && !obstacle->closed_file)
		obstacle->closed_file = xstrdup(strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
	return obstacle;
}

char *gpu_list_closed(const struct gpu *gpu)
{
	char *list = NULL;
	array_for_each(const struct obstacle, obstacle, &gpu->obstacles) {
		if (!obstacle->is_policy)
			continue;
		char *before = list;
		list = xasprintf("%s%s%s", before ? before : "", before ? ", " : "",
				 obstacle->closed_file ? obstacle->closed_file : obstacle->source);
		free(before);
	}
	return list;
}
