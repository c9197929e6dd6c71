#include "cli/layer.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "cli/installed.h"
#include "probes/app/transport/protocol.h"

#define LAYER_NAME "libgputap-layer.so"

static void prepend_to_variable(const char *name, const char *item)
{
	const char *rest = getenv(name);
	char *list = rest && rest[0] ? xasprintf("%s:%s", item, rest) : xstrdup(item);
	setenv(name, list, 1);
	free(list);
}

static void preload(char *path)
{
	/* LD_PRELOAD is split at spaces, and LD_LIBRARY_PATH is not. */
	if (strchr(path, ' ')) {
		char *name = strrchr(path, '/');
		*name++ = '\0';
		prepend_to_variable("LD_LIBRARY_PATH", path);
		prepend_to_variable("LD_PRELOAD", name);
	} else {
		prepend_to_variable("LD_PRELOAD", path);
	}
	/* An app built with AddressSanitizer would refuse to start behind a preloaded library. */
	prepend_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
}

void layer_prepare_environment(const char *frames_socket)
{
	setenv(FRAMES_SOCKET_VARIABLE, frames_socket, 1);

	char *path = find_installed(LAYER_NAME);
	if (!path)
		log_info("only apps that use libgputap-gl will have frames: " LAYER_NAME
			 " is neither beside gputap nor in ../lib/gputap");
	else if (strchr(path, ':'))
		log_info("only apps that use libgputap-gl will have frames: the layer cannot be "
			 "preloaded from a path with a colon, %s",
			 path);
	else
		preload(path);
	free(path);
}

void layer_explain_preloading(const char *frames_socket)
{
	char *path = find_installed(LAYER_NAME);
	bool is_usual = strcmp(frames_socket, FRAMES_SOCKET) == 0;
	log_info("for an app's frames, start it with LD_PRELOAD=%s%s%s", path ? path : LAYER_NAME,
		 is_usual ? "" : " " FRAMES_SOCKET_VARIABLE "=", is_usual ? "" : frames_socket);
	free(path);
}
