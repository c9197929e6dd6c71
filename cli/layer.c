#include "cli/layer.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "cli/executable.h"
#include "cli/installed.h"
#include "probes/app/transport/protocol.h"
#include "probes/app/vulkan/names.h"

#define GL_LAYER "libgputap-layer.so"
#define VULKAN_LAYER "libgputap-vulkan.so"
#define VULKAN_MANIFEST "vulkan/implicit_layer.d/gputap.json"
#define DEFAULT_DATA_DIRS "/usr/local/share:/usr/share"

/* Returns the file's path, or else NULL and the reason. Both are to be freed. */
static char *find_usable(const char *name, char **obstacle)
{
	char *path = find_installed(name);
	if (path && !strchr(path, ':'))
		return path;
	*obstacle = path ? xasprintf("a layer cannot be loaded from a path with a colon, %s", path)
			 : xasprintf("%s is neither beside gputap nor in ../lib/gputap", name);
	free(path);
	return NULL;
}

/* Likewise returns the folder in which the Vulkan loader is to look for the manifest. */
static char *find_vulkan_folder(char **obstacle)
{
	char *library = find_usable(VULKAN_LAYER, obstacle);
	char *manifest = library ? find_usable(VULKAN_MANIFEST, obstacle) : NULL;
	free(library);
	for (int i = 0; manifest && i < 3; i++)
		*strrchr(manifest, '/') = '\0';
	return manifest;
}

static const char *variable_or(const char *name, const char *otherwise)
{
	const char *value = getenv(name);
	return value && value[0] ? value : otherwise;
}

static void prepend_to_variable(struct environment *environment, const char *name, const char *item,
				const char *default_rest)
{
	const char *rest = variable_or(name, default_rest);
	char *list = rest ? xasprintf("%s:%s", item, rest) : xstrdup(item);
	environment_set(environment, name, list);
	free(list);
}

static void preload(struct environment *environment, char *path)
{
	/* LD_PRELOAD is split at spaces, and LD_LIBRARY_PATH is not. */
	if (strchr(path, ' ')) {
		char *name = strrchr(path, '/');
		*name++ = '\0';
		prepend_to_variable(environment, "LD_LIBRARY_PATH", path, NULL);
		prepend_to_variable(environment, "LD_PRELOAD", name, NULL);
	} else {
		prepend_to_variable(environment, "LD_PRELOAD", path, NULL);
	}
	/* An app built with AddressSanitizer would refuse to start behind a preloaded library. */
	prepend_to_variable(environment, "ASAN_OPTIONS", "verify_asan_link_order=0", NULL);
}

static void enable_gl_layer(struct environment *environment)
{
	char *obstacle = NULL, *path = find_usable(GL_LAYER, &obstacle);
	if (path)
		preload(environment, path);
	else
		log_info("only GL apps that use libgputap-gl will have frames: %s", obstacle);
	free(path);
	free(obstacle);
}

/* An implicit layer is the only kind that every loader takes, and Steam's container keeps. */
static void enable_vulkan_layer(struct environment *environment)
{
	char *obstacle = NULL, *folder = find_vulkan_folder(&obstacle);
	if (folder) {
		prepend_to_variable(environment, "XDG_DATA_DIRS", folder, DEFAULT_DATA_DIRS);
		environment_set(environment, VULKAN_LAYER_VARIABLE, "1");
	} else {
		log_info("Vulkan apps will have no frames: %s", obstacle);
	}
	free(folder);
	free(obstacle);
}

void layer_prepare_environment(struct environment *environment, const char *frames_socket,
			       bool wants_passes)
{
	environment_set(environment, FRAMES_SOCKET_VARIABLE, frames_socket);
	if (wants_passes)
		environment_set(environment, PASSES_VARIABLE, "1");
	enable_gl_layer(environment);
	enable_vulkan_layer(environment);
}

/* Returns the setting that a Vulkan loader needs to find the manifest, if any, to be freed. */
static char *explain_data_dirs(void)
{
	char *obstacle = NULL, *folder = find_vulkan_folder(&obstacle);
	bool is_found_anyway = !folder || strcmp(folder, "/usr/lib/gputap") == 0 ||
			       strcmp(folder, "/usr/local/lib/gputap") == 0;
	char *setting = is_found_anyway
				? xstrdup("")
				: xasprintf(" XDG_DATA_DIRS=%s:%s", folder,
					    variable_or("XDG_DATA_DIRS", DEFAULT_DATA_DIRS));
	free(folder);
	free(obstacle);
	return setting;
}

void layer_explain_environment(const char *frames_socket)
{
	char *path = find_installed(GL_LAYER), *data_dirs = explain_data_dirs();
	bool is_usual = strcmp(frames_socket, FRAMES_SOCKET) == 0;
	log_info("for an app's frames, start it with " VULKAN_LAYER_VARIABLE
		 "=1%s LD_PRELOAD=%s%s%s",
		 data_dirs, path ? path : GL_LAYER, is_usual ? "" : " " FRAMES_SOCKET_VARIABLE "=",
		 is_usual ? "" : frames_socket);
	free(data_dirs);
	free(path);
}

static char *find_layer_obstacle(void)
{
	char *obstacle = NULL;
	free(find_usable(GL_LAYER, &obstacle));
	if (!obstacle)
		free(find_vulkan_folder(&obstacle));
	return obstacle;
}

/* Returns the cause, to be freed. */
static char *find_cause(const char *program)
{
	switch (executable_classify(program)) {
	case EXECUTABLE_STATIC:
		return xasprintf("%s is linked statically, so it loads no layer", program);
	case EXECUTABLE_32_BIT:
		return xasprintf("%s is a 32-bit program, and the layers are 64-bit", program);
	case EXECUTABLE_FOREIGN:
		return xasprintf("%s is for another kind of CPU than the layers", program);
	case EXECUTABLE_SETS_ID:
		return xasprintf("%s is set-user-ID or set-group-ID, so it loads no layer",
				 program);
	case EXECUTABLE_ORDINARY:
		break;
	}
	char *obstacle = find_layer_obstacle();
	if (obstacle)
		return obstacle;
	if (getenv(VULKAN_LAYER_OFF_VARIABLE))
		return xasprintf("%s drew none with GL, and " VULKAN_LAYER_OFF_VARIABLE
				 " turns the Vulkan layer off",
				 program);
	return xasprintf("%s drew none with GL or Vulkan. What it starts is seen too, unless that "
			 "is static, 32-bit or in a sandbox",
			 program);
}

void layer_explain_no_frames(const char *program)
{
	char *cause = find_cause(program);
	log_info("no frames came: %s", cause);
	free(cause);
}
