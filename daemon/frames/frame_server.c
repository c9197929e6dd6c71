#include "daemon/frames/frame_server.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/socket.h"
#include "base/util.h"
#include "daemon/background_close.h"
#include "daemon/frames/name_waiter.h"
#include "daemon/frames/shared_ring.h"

/* Each takes two descriptors, of the 1,024 that a process usually may have. */
#define MAX_CLIENTS 256
#define MAX_CLIENTS_PER_USER 128
#define ACCEPTS_AT_ONCE 32
#define ACCEPT_PAUSE_NS (10 * NS_PER_MS)

/* Kept by uid modulo this, so that neither reconnecting nor having many uids buys more. */
#define BUDGET_COUNT 16

#define REFUSAL_NO_ROOM "too many apps are connected"
#define REFUSAL_NO_PID "the app is outside the recorder's pid namespace"

struct frame_server {
	struct loop *loop;
	const struct frames_listener *listener;
	void *data;
	struct array sockets; /* struct loop_watch *, which listen */
	struct name_waiter *name_waiter;
	struct loop_watch *accept_timer;
	struct array clients;       /* struct app_client *, oldest first */
	int64_t recording_since_ns; /* 0 while not recording */
	struct frame_budget budgets[BUDGET_COUNT];
};

/* A process has a client for each layer or library that it uses. */
struct app_process {
	struct sender sender;
	size_t client_count;
};

struct app_client {
	struct frame_server *server;
	struct ucred peer;
	struct app_process *process; /* NULL until the ring has come */
	struct shared_ring ring;
	struct loop_watch *socket;
	struct loop_watch
		*exit; /* a child may hold the socket, and must not speak for a reused pid */
};

static struct ring_drain prepare_drain(struct frame_server *server, uid_t uid)
{
	struct frame_budget *budget = &server->budgets[uid % BUDGET_COUNT];
	frame_budget_refill(budget, clock_now_ns());
	return (struct ring_drain){ .listener = server->listener,
				    .data = server->data,
				    .since_ns = server->recording_since_ns,
				    .budget = budget };
}

/* What one client of a process declares bears on the frames of the others. */
static void client_take_origins(const struct app_client *client)
{
	if (client->ring.memory)
		client->process->sender.gl_origins |= client->ring.memory->gl_origins;
}

static bool client_drain(struct app_client *client)
{
	if (!client->process || !client->server->recording_since_ns)
		return true;
	struct ring_drain drain = prepare_drain(client->server, client->peer.uid);
	return shared_ring_drain(&client->ring, &client->process->sender, &drain);
}

static void client_report_state(const struct app_client *client)
{
	if (!client->process || !client->server->recording_since_ns)
		return;
	struct ring_drain drain = prepare_drain(client->server, client->peer.uid);
	shared_ring_report_state(&client->ring, &client->process->sender, &drain);
}

static void client_destroy(struct app_client *client)
{
	shared_ring_finish(&client->ring);
	close_watch_in_background(client->socket);
	watch_destroy(client->exit);
	if (client->process && --client->process->client_count == 0) {
		sender_finish(&client->process->sender);
		free(client->process);
	}
	free(client);
}

static void client_leave(struct app_client *client)
{
	struct frame_server *server = client->server;
	if (client->process) {
		array_for_each(struct app_client *, other, &server->clients)
			client_take_origins(*other);
		/* Oldest first, as ever, since that puts the layer before the library. */
		array_for_each(struct app_client *, other, &server->clients) {
			if ((*other)->process == client->process)
				client_drain(*other);
		}
		if (!client->ring.memory)
			client_report_state(client);
		if (client->process->client_count == 1)
			server->listener->process_left(server->data, client->peer.pid);
	}
	array_remove_pointer(&server->clients, client);
	client_destroy(client);
}

static struct app_process *find_process(const struct app_client *client)
{
	array_for_each(struct app_client *, other, &client->server->clients) {
		if ((*other)->process && (*other)->peer.pid == client->peer.pid)
			return (*other)->process;
	}
	struct app_process *process = xcalloc(1, sizeof(*process));
	sender_init(&process->sender, client->peer.pid, client->ring.head->process_name,
		    FRAME_PROCESS_NAME_SIZE);
	process->sender.uid = client->peer.uid;
	return process;
}

static void client_tell(const struct app_client *client)
{
	shared_ring_tell(&client->ring, client->server->recording_since_ns != 0);
}

/* Returns false if the client sent something other than a ring. */
static bool client_receive_ring(struct app_client *client)
{
	if (client->process)
		return true;
	int result = shared_ring_receive(&client->ring, watch_fd(client->socket));
	if (result < 0) {
		if (result != -EAGAIN)
			log_debug("process %d did not send a valid ring of frames",
				  client->peer.pid);
		return result == -EAGAIN;
	}
	client->process = find_process(client);
	client->process->client_count++;
	if (client->ring.memory)
		client->process->sender.command_id = client->ring.memory->command_id;
	client_take_origins(client);
	client_tell(client);
	/* Nothing more is ever read, so sending more costs only the app. */
	watch_set_events(client->socket, EPOLLRDHUP);
	return true;
}

static void handle_socket(void *data, uint32_t events)
{
	if (!client_receive_ring(data) || (events & ~(uint32_t)EPOLLIN))
		client_leave(data);
}

static void handle_exit(void *data, uint32_t events)
{
	(void)events;
	client_receive_ring(data);
	client_leave(data);
}

static bool has_room_for(const struct frame_server *server, uid_t uid)
{
	size_t same_user = 0;
	array_for_each(struct app_client *, client, &server->clients)
		same_user += (*client)->peer.uid == uid;
	return same_user < MAX_CLIENTS_PER_USER &&
	       array_count(&server->clients, struct app_client *) < MAX_CLIENTS;
}

static void admit(struct frame_server *server, int fd)
{
	/* The pid is 0 for a process outside our pid namespace. */
	struct ucred peer = { 0 };
	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	if (peer.pid <= 0 || !has_room_for(server, peer.uid)) {
		if (server->recording_since_ns)
			server->listener->refused(server->data, peer.pid, "",
						  peer.pid > 0 ? REFUSAL_NO_ROOM : REFUSAL_NO_PID);
		close_in_background(fd);
		return;
	}

	struct app_client *client = xcalloc(1, sizeof(*client));
	*client = (struct app_client){ .server = server, .peer = peer };
	client->socket = loop_watch(server->loop, fd, EPOLLIN | EPOLLRDHUP, handle_socket, client);
	if (!client->socket) {
		free(client);
		return;
	}
	array_add_pointer(&server->clients, client);

	int pidfd = (int)syscall(SYS_pidfd_open, peer.pid, 0);
	if (pidfd < 0 && errno == ESRCH)
		handle_exit(client, 0);
	else
		client->exit = loop_watch(server->loop, pidfd, EPOLLIN, handle_exit, client);
}

/* Returns false if more may be waiting. */
static bool accept_some(struct frame_server *server, int socket)
{
	for (int i = 0; i < ACCEPTS_AT_ONCE && !background_close_is_behind(); i++) {
		int fd = accept4(socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
		if (fd < 0)
			return errno == EAGAIN;
		admit(server, fd);
	}
	return false;
}

static void handle_accept(void *data, uint32_t events)
{
	(void)events;
	struct frame_server *server = data;
	array_for_each(struct loop_watch *, socket, &server->sockets) {
		if (accept_some(server, watch_fd(*socket)))
			continue;
		/* A flood of connections, or no descriptor to spare: leave time for other work. */
		watch_set_events(*socket, 0);
		timer_set(server->accept_timer, clock_now_ns() + ACCEPT_PAUSE_NS);
	}
}

static void resume_accepting(void *data, uint32_t events)
{
	(void)events;
	struct frame_server *server = data;
	array_for_each(struct loop_watch *, socket, &server->sockets)
		watch_set_events(*socket, EPOLLIN);
}

static void add_socket(void *data, int fd)
{
	struct frame_server *server = data;
	struct loop_watch *socket = loop_watch(server->loop, fd, EPOLLIN, handle_accept, server);
	if (socket)
		array_add_pointer(&server->sockets, socket);
}

struct frame_server *frame_server_create(struct loop *loop, const char *socket_name,
					 const struct frames_listener *listener, void *data)
{
	int fd = socket_listen(socket_name, SOCK_SEQPACKET);
	if (fd < 0) {
		errno = -fd;
		return NULL;
	}
	struct frame_server *server = xcalloc(1, sizeof(*server));
	*server = (struct frame_server){ .loop = loop, .listener = listener, .data = data };
	add_socket(server, fd);
	if (!server->sockets.size) {
		free(server);
		errno = ENOMEM;
		return NULL;
	}
	server->accept_timer = loop_timer(loop, resume_accepting, server);
	return server;
}

void frame_server_destroy(struct frame_server *server)
{
	if (!server)
		return;
	array_for_each(struct app_client *, client, &server->clients)
		client_destroy(*client);
	array_finish(&server->clients);
	watch_destroy(server->accept_timer);
	name_waiter_destroy(server->name_waiter);
	array_for_each(struct loop_watch *, socket, &server->sockets)
		watch_destroy(*socket);
	array_finish(&server->sockets);
	free(server);
}

void frame_server_await_name(struct frame_server *server, const char *socket_name)
{
	server->name_waiter = name_waiter_create(server->loop, socket_name, add_socket, server);
}

const char *frame_server_awaited_name(const struct frame_server *server)
{
	return server->name_waiter ? name_waiter_name(server->name_waiter) : NULL;
}

void frame_server_set_recording(struct frame_server *server, bool is_recording)
{
	if (is_recording == (server->recording_since_ns != 0))
		return;
	server->recording_since_ns = is_recording ? clock_now_ns() : 0;
	array_for_each(struct app_client *, client, &server->clients)
		client_tell(*client);
}

void frame_server_admit_waiting(struct frame_server *server)
{
	handle_accept(server, EPOLLIN);
}

void frame_server_drain(struct frame_server *server)
{
	if (!server->recording_since_ns)
		return;

	/* A copy, since clients may leave. */
	struct array clients = { 0 };
	array_append(&clients, server->clients.data, server->clients.size);
	array_for_each(struct app_client *, client, &clients) {
		if (client_receive_ring(*client))
			client_take_origins(*client);
	}
	array_for_each(struct app_client *, client, &clients) {
		if (client_receive_ring(*client) && client_drain(*client))
			client_report_state(*client);
		else
			client_leave(*client);
	}
	array_finish(&clients);
}

size_t frame_server_client_count(const struct frame_server *server)
{
	size_t count = 0;
	array_for_each(struct app_client *, client, &server->clients)
		count += (*client)->ring.head != NULL;
	return count;
}
