#include "daemon/frames/frame_server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/socket.h"
#include "base/util.h"
#include "daemon/closer.h"
#include "daemon/frames/shared_ring.h"

#define MAX_CLIENTS 128
#define MAX_CLIENTS_PER_USER 32
#define ACCEPTS_AT_ONCE 32
#define ACCEPT_PAUSE_NS (10 * NS_PER_MS)

/* For each user. 240 frames a second of 80 passes each, and 3 to 6 MB a second in a trace. */
#define RECORDS_PER_SECOND 20000
#define RECORDS_AT_ONCE (2 * FRAME_RING_RECORDS)
#define BUDGET_COUNT 16

/* Kept by uid modulo BUDGET_COUNT, so that neither reconnecting nor having many uids buys more. */
struct budget {
	uint32_t records;
	int64_t refilled_ns;
};

struct frame_server {
	struct loop *loop;
	const struct frames_listener *listener;
	void *data;
	struct loop_watch *socket;
	struct loop_watch *accept_timer;
	struct array clients;       /* struct client *, oldest first */
	int64_t recording_since_ns; /* 0 while not recording */
	struct budget budgets[BUDGET_COUNT];
};

/* A process has two clients if it uses both the library and the layer. */
struct process {
	struct sender sender;
	size_t client_count;
};

struct client {
	struct frame_server *server;
	struct ucred peer;
	struct process *process; /* NULL until the ring has come */
	struct shared_ring ring;
	struct loop_watch *socket;
	struct loop_watch
		*exit; /* a child may hold the socket, and must not speak for a reused pid */
};

static struct drain prepare_drain(struct frame_server *server, uid_t uid)
{
	struct budget *budget = &server->budgets[uid % BUDGET_COUNT];
	int64_t now_ns = clock_now_ns();
	int64_t earned = (now_ns - budget->refilled_ns) / (NS_PER_S / RECORDS_PER_SECOND);
	budget->records = (uint32_t)MIN(budget->records + earned, RECORDS_AT_ONCE);
	budget->refilled_ns += earned * (NS_PER_S / RECORDS_PER_SECOND);
	return (struct drain){ .listener = server->listener,
			       .data = server->data,
			       .since_ns = server->recording_since_ns,
			       .budget = &budget->records };
}

static bool client_drain(struct client *client)
{
	if (!client->process || !client->server->recording_since_ns)
		return true;
	struct drain drain = prepare_drain(client->server, client->peer.uid);
	return shared_ring_drain(&client->ring, &client->process->sender, &drain);
}

static void client_report_unfinished(const struct client *client)
{
	if (!client->process)
		return;
	struct drain drain = prepare_drain(client->server, client->peer.uid);
	shared_ring_report_unfinished(&client->ring, &client->process->sender, &drain);
}

static void destroy_socket_watch(struct loop_watch *watch)
{
	int last_reference = fcntl(watch_fd(watch), F_DUPFD_CLOEXEC, 0);
	watch_destroy(watch);
	close_in_background(last_reference);
}

static void client_destroy(struct client *client)
{
	shared_ring_finish(&client->ring);
	destroy_socket_watch(client->socket);
	watch_destroy(client->exit);
	if (client->process && --client->process->client_count == 0)
		free(client->process);
	free(client);
}

static void client_leave(struct client *client)
{
	struct frame_server *server = client->server;
	if (client->process) {
		/* Oldest first, as ever, since that puts the layer before the library. */
		array_for_each(struct client *, other, &server->clients) {
			if ((*other)->process == client->process)
				client_drain(*other);
		}
		if (client->process->client_count == 1)
			server->listener->process_left(server->data, client->peer.pid);
	}
	array_remove_pointer(&server->clients, client);
	client_destroy(client);
}

static struct process *find_process(const struct client *client)
{
	array_for_each(struct client *, other, &client->server->clients) {
		if ((*other)->process && (*other)->peer.pid == client->peer.pid)
			return (*other)->process;
	}
	struct process *process = xcalloc(1, sizeof(*process));
	sender_init(&process->sender, client->peer.pid, client->ring.memory->process_name,
		    FRAME_PROCESS_NAME_SIZE);
	return process;
}

static void client_tell(const struct client *client)
{
	if (client->ring.memory)
		client->ring.memory->is_unwanted = !client->server->recording_since_ns;
}

/* Returns false if the client sent something other than a ring. */
static bool client_receive_ring(struct client *client)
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
	array_for_each(struct client *, client, &server->clients)
		same_user += (*client)->peer.uid == uid;
	return same_user < MAX_CLIENTS_PER_USER && frame_server_client_count(server) < MAX_CLIENTS;
}

static void admit(struct frame_server *server, int fd)
{
	/* The pid is 0 for a process outside our pid namespace. */
	struct ucred peer = { 0 };
	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	if (peer.pid <= 0 || !has_room_for(server, peer.uid)) {
		log_debug("no room for the frames of process %d of user %u", peer.pid, peer.uid);
		close_in_background(fd);
		return;
	}

	struct client *client = xcalloc(1, sizeof(*client));
	*client = (struct client){ .server = server, .peer = peer };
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

static void handle_accept(void *data, uint32_t events)
{
	(void)events;
	struct frame_server *server = data;
	for (int i = 0; i < ACCEPTS_AT_ONCE && !closer_is_behind(); i++) {
		int fd =
			accept4(watch_fd(server->socket), NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
		if (fd < 0 && errno == EAGAIN)
			return;
		if (fd < 0)
			break;
		admit(server, fd);
	}
	/* A flood of connections, or no descriptor to spare: leave time for the daemon's work. */
	watch_set_events(server->socket, 0);
	timer_set(server->accept_timer, clock_now_ns() + ACCEPT_PAUSE_NS);
}

static void resume_accepting(void *data, uint32_t events)
{
	(void)events;
	struct frame_server *server = data;
	watch_set_events(server->socket, EPOLLIN);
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
	server->socket = loop_watch(loop, fd, EPOLLIN, handle_accept, server);
	if (!server->socket) {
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
	array_for_each(struct client *, client, &server->clients)
		client_destroy(*client);
	array_finish(&server->clients);
	watch_destroy(server->accept_timer);
	watch_destroy(server->socket);
	free(server);
}

void frame_server_set_recording(struct frame_server *server, bool is_recording)
{
	if (is_recording == (server->recording_since_ns != 0))
		return;
	server->recording_since_ns = is_recording ? clock_now_ns() : 0;
	array_for_each(struct client *, client, &server->clients)
		client_tell(*client);
}

void frame_server_drain(struct frame_server *server)
{
	if (!server->recording_since_ns)
		return;
	/* This may be the last drain, and a short-lived app may not have been let in yet. */
	handle_accept(server, EPOLLIN);

	/* A copy, since clients may leave. */
	struct array clients = { 0 };
	array_append(&clients, server->clients.data, server->clients.size);
	array_for_each(struct client *, client, &clients) {
		if (client_receive_ring(*client) && client_drain(*client))
			client_report_unfinished(*client);
		else
			client_leave(*client);
	}
	array_finish(&clients);
}

size_t frame_server_client_count(const struct frame_server *server)
{
	return array_count(&server->clients, struct client *);
}
