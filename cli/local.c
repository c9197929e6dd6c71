#include "cli/local.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/socket.h"
#include "daemon/control/server.h"
#include "daemon/platform.h"

struct local {
	pthread_t thread;
	struct loop *loop;
	int fd;
	int listening_fd; /* or negative */
	struct socket_name socket_name;
	Gputap__Request__KindCase kind;
	bool is_real_system;
};

static bool is_lasting(Gputap__Request__KindCase kind)
{
	return kind == GPUTAP__REQUEST__KIND_RECORD || kind == GPUTAP__REQUEST__KIND_LIVE;
}

/* Apps that are already running can find only the usual name, so take that if it is free. */
static void accept_frames(const struct local *local, struct engine *engine)
{
	if (!APPS_CAN_REACH_US) {
		problem_set(&engine->frames_problem, false, "use `gputap --adb record --app`");
		return;
	}
	bool takes_usual_name = is_lasting(local->kind) && local->is_real_system;
	if (!takes_usual_name || engine_accept_frames(engine, FRAMES_SOCKET) < 0)
		engine_accept_frames(engine, socket_private_name(FRAMES_SOCKET).text);
}

static void *serve(void *data)
{
	struct local *local = data;
	struct trace_dir no_traces = { .path = "", .group = NO_GROUP };
	struct engine *engine = engine_create(local->loop);
	struct server *server = server_create(engine, &no_traces, NULL);
	accept_frames(local, engine);
	server_add_client(server, local->fd, false);
	server->listens_only_for_marks = local->kind != GPUTAP__REQUEST__KIND_LIVE;
	if (local->listening_fd >= 0)
		server_listen(server, local->listening_fd);
	while (server_is_in_use(server))
		loop_dispatch(local->loop);
	server_destroy(server);
	engine_destroy(engine);
	return NULL;
}

static int listen_privately(struct local *local)
{
	local->socket_name = socket_private_name("@gputap-marks");
	return socket_listen(local->socket_name.text, SOCK_STREAM);
}

const char *local_socket_name(const struct local *local)
{
	return local->listening_fd >= 0 ? local->socket_name.text : NULL;
}

/* Signals are for the main thread. */
static int start_thread(struct local *local)
{
	sigset_t all, previous;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	int error = pthread_create(&local->thread, NULL, serve, local);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return error;
}

struct local *local_create(const char *root, Gputap__Request__KindCase kind, int *fd,
			   struct problem *problem)
{
	if (root && !root_set(root, problem))
		return NULL;

	int error = 0;
	int ends[2] = { -1, -1 };
	struct local *local = xcalloc(1, sizeof(*local));
	local->loop = loop_create();
	if (!local->loop || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		error = errno;
	local->fd = ends[1];
	local->listening_fd = is_lasting(kind) ? listen_privately(local) : -1;
	local->kind = kind;
	local->is_real_system = !root;
	if (!error && !(error = start_thread(local))) {
		*fd = ends[0];
		return local;
	}

	problem_set(problem, false, "cannot start recording: %s", strerror(error));
	close_fd(&ends[0]);
	close_fd(&ends[1]);
	close_fd(&local->listening_fd);
	loop_destroy(local->loop);
	free(local);
	return NULL;
}

void local_destroy(struct local *local)
{
	if (!local)
		return;
	pthread_join(local->thread, NULL);
	loop_destroy(local->loop);
	free(local);
}
