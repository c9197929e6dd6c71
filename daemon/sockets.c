#include "daemon/sockets.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/socket.h"

int sockets_open_control(const struct config *config, bool *is_from_init)
{
	const char *name = "the socket from init";
	int fd = platform_inherited_socket();
	*is_from_init = fd != -ENOENT;
	if (!*is_from_init) {
		name = config->socket;
		if (strcmp(name, DEFAULT_SOCKET) == 0)
			mkdir(DEFAULT_SOCKET_FOLDER, 0755);
		fd = socket_listen(name, SOCK_STREAM);
	}
	bool needs_root = strcmp(name, DEFAULT_SOCKET) == 0 && (fd == -ENOENT || fd == -EACCES);
	if (fd < 0)
		log_error("cannot listen on %s: %s%s", name, strerror(-fd),
			  needs_root ? "; run as root, or pass --socket and --trace-dir" : "");
	else
		log_info("listening on %s", name);
	return fd;
}

void sockets_accept_frames(const struct config *config, struct service *service)
{
	struct engine *engine = service->engine;
	if (!config->takes_frames) {
		problem_set(&engine->frames_problem, false,
			    "this daemon takes none; on Android, one that `gputap --adb --socket "
			    "pushed` starts does");
		return;
	}
	char *name = service->frames_socket;
	bool is_usual = strcmp(config->socket, DEFAULT_SOCKET) == 0;
	format_into(name, sizeof(service->frames_socket), "%s%s",
		    is_usual ? FRAMES_SOCKET : config->socket, is_usual ? "" : "-frames");
	int error = engine_accept_frames(engine, name);
	if (error == -EADDRINUSE) {
		/* Meanwhile the commands of `gputap record` are given a name of our own. */
		struct socket_name spare = socket_private_name(FRAMES_SOCKET);
		if (!(error = engine_accept_frames(engine, spare.text))) {
			log_info("another process holds %s; waiting for it", name);
			frame_server_await_name(engine->frames, name);
		}
	}
	if (error)
		log_error("frames will not be recorded: %s", engine->frames_problem.text);
}

void sockets_remove_file(const char *name)
{
	if (name && name[0] != '@')
		unlink(name);
}
