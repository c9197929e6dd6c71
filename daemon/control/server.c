#include "daemon/control/server.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "daemon/background_close.h"
#include "daemon/control/access.h"
#include "daemon/control/requests.h"
#include "protos/message.h"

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
	array_for_each(struct control_client *, client, &server->clients) {
		if (!(*client)->sink && !(*client)->live) {
			client_destroy(*client);
			return;
		}
	}
}

void server_add_client(struct server *server, int fd, bool may_only_mark)
{
	if (!access_is_allowed(fd, server->service.traces->group)) {
		refuse(server, fd);
		return;
	}
	if (array_count(&server->clients, struct control_client *) == MAX_CLIENTS)
		make_room(server);
	struct control_client *client =
		client_create(&server->clients, &server->service, &requests_handler, fd);
	if (client)
		client->may_only_mark = may_only_mark;
}

bool server_is_in_use(const struct server *server)
{
	array_for_each(struct control_client *const, client, &server->clients) {
		if (!(*client)->may_only_mark)
			return true;
	}
	return false;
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
		server_add_client(server, fd, server->listens_only_for_marks);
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

static void on_recording_finished(void *data, uint32_t id)
{
	struct server *server = data;
	array_for_each(struct control_client *, client, &server->clients)
		requests_note_finished(*client, id);
}

struct server *server_create(struct engine *engine, struct trace_dir *traces,
			     const char *group_name)
{
	struct server *server = xcalloc(1, sizeof(*server));
	*server = (struct server){
		.service = { engine, traces, .on_finished = on_recording_finished, .data = server },
		.group_name = group_name,
	};
	server->accept_pause = loop_timer(engine->loop, on_pause_end, server);
	return server;
}

int server_listen(struct server *server, int listening_fd)
{
	server->listener = loop_watch(server->service.engine->loop, listening_fd, EPOLLIN,
				      on_connection, server);
	return server->listener ? 0 : -errno;
}

static bool has_unsent_replies(const struct server *server)
{
	array_for_each(struct control_client *, client, &server->clients) {
		if (client_backlog(*client) > 0 || (*client)->disk_request)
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
	engine_stop_all(server->service.engine);

	int64_t deadline_ns = clock_now_ns() + GOODBYE_NS;
	timer_set(server->accept_pause, deadline_ns);
	while (has_unsent_replies(server) && clock_now_ns() < deadline_ns)
		loop_dispatch(server->service.engine->loop);
	while (server->clients.size)
		client_destroy(*(struct control_client **)server->clients.data);
	engine_stop_all(server->service.engine);

	service_finish(&server->service);
	array_finish(&server->clients);
	watch_destroy(server->accept_pause);
	free(server);
}
