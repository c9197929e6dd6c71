#include "daemon/control/server.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/log.h"
#include "daemon/background_close.h"
#include "daemon/control/access.h"
#include "daemon/control/client.h"
#include "daemon/control/describe.h"
#include "daemon/sinks/history_sink.h"
#include "protos/message.h"

#define MAX_FINISHED 8
#define ACCEPT_PAUSE_NS (100 * NS_PER_MS)
#define GOODBYE_NS (2 * NS_PER_S)

static void refuse(const struct server *server, int fd)
{
	char reason[160] = "gputapd serves only root and its own user";
	if (server->group_name)
		format_into(reason, sizeof(reason),
			    "gputapd serves only root, its own user and members of the group %s",
			    server->group_name);
	Gputap__Reply reply = GPUTAP__REPLY__INIT;
	SET_OPTIONAL(&reply, is_last, true);
	SET_OPTIONAL(&reply, is_refusal, true);
	reply.error = reason;
	struct array bytes = { 0 };
	message_append(&bytes, &reply.base);
	send(fd, bytes.data, bytes.size, MSG_DONTWAIT | MSG_NOSIGNAL);
	array_finish(&bytes);
	close_in_background(fd);
}

/* The oldest client that is not recording gives way, so that silent ones lock nobody out. */
static void make_room(struct server *server)
{
	array_for_each(struct client *, client, &server->clients) {
		if (!(*client)->sink) {
			client_destroy(*client);
			return;
		}
	}
}

void server_add_client(struct server *server, int fd)
{
	if (!access_is_allowed(fd, server->traces->group)) {
		refuse(server, fd);
		return;
	}
	if (array_count(&server->clients, struct client *) == MAX_CLIENTS)
		make_room(server);
	client_create(server, fd);
}

/* The socket stays readable while we cannot accept, and would spin the loop. */
static void pause_accepting(struct server *server)
{
	watch_set_events(server->listener, 0);
	timer_set(server->accept_pause, clock_now_ns() + ACCEPT_PAUSE_NS);
}

static void on_connection(void *data, uint32_t events)
{
	(void)events;
	struct server *server = data;
	if (background_close_is_behind()) {
		pause_accepting(server);
		return;
	}
	int fd = accept4(watch_fd(server->listener), NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	if (fd >= 0) {
		server_add_client(server, fd);
	} else if (errno != EAGAIN && errno != ECONNABORTED) {
		pause_accepting(server);
		make_room(server);
	}
}

static void on_pause_end(void *data, uint32_t events)
{
	(void)events;
	struct server *server = data;
	if (server->listener)
		watch_set_events(server->listener, EPOLLIN);
}

struct server *server_create(struct engine *engine, struct trace_dir *traces,
			     const char *group_name)
{
	struct server *server = xcalloc(1, sizeof(*server));
	*server = (struct server){ .engine = engine, .traces = traces, .group_name = group_name };
	server->accept_pause = loop_timer(engine->loop, on_pause_end, server);
	return server;
}

bool server_listen(struct server *server, int listening_fd)
{
	server->listener =
		loop_watch(server->engine->loop, listening_fd, EPOLLIN, on_connection, server);
	return server->listener != NULL;
}

static bool has_unsent_replies(const struct server *server)
{
	array_for_each(struct client *, client, &server->clients) {
		if (client_backlog(*client) > 0)
			return true;
	}
	return false;
}

void server_destroy(struct server *server)
{
	if (!server)
		return;
	watch_destroy(server->listener);
	server->listener = NULL;
	engine_stop_all(server->engine);

	int64_t deadline_ns = clock_now_ns() + GOODBYE_NS;
	timer_set(server->accept_pause, deadline_ns);
	while (has_unsent_replies(server) && clock_now_ns() < deadline_ns)
		loop_dispatch(server->engine->loop);
	while (server->clients.size)
		client_destroy(*(struct client **)server->clients.data);
	engine_stop_all(server->engine);

	array_for_each(Gputap__Recording *, finished, &server->finished)
		message_destroy(*finished);
	array_finish(&server->finished);
	array_finish(&server->clients);
	watch_destroy(server->accept_pause);
	free(server);
}

static void on_finished(void *data, const struct recording *recording)
{
	struct server *server = data;
	if (recording->failure.text[0])
		log_error("recording %u has ended: %s", recording->id, recording->failure.text);

	Gputap__Recording description = describe_recording(recording, true);
	array_add_pointer(&server->finished, message_copy(&description.base));
	if (array_count(&server->finished, void *) > MAX_FINISHED) {
		void *oldest = *(void **)server->finished.data;
		array_remove_pointer(&server->finished, oldest);
		message_destroy(oldest);
	}
	array_for_each(struct client *, client, &server->clients) {
		if ((*client)->awaited_id == recording->id)
			client_finish_with(*client, &description);
	}
}

struct recording *server_start_recording(struct server *server, const Gputap__Settings *settings,
					 struct sink *file, struct problem *problem)
{
	struct recording *recording = engine_prepare(server->engine, settings, problem);
	if (!recording)
		return NULL;

	const Gputap__Watch *watch = settings->watch;
	struct sink *sink =
		watch ? history_sink_create(server->traces, watch->keep_ns, watch->after_ns,
					    (size_t)watch->buffer_bytes)
		      : file;
	recording->finished = on_finished;
	recording->finished_data = server;
	engine_start(server->engine, recording, sink);
	if (!watch)
		server->unstopped_id = recording->id;
	return recording;
}
