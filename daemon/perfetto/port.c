#include "daemon/perfetto/port.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "base/util.h"
#include "protos/message.h"
#include "protos/optional.h"

#define MAX_UNSENT_BYTES ((size_t)4 * 1024 * 1024)

static const struct {
	const char *name;
	bool is_optional;
} methods[METHOD_COUNT] = {
	[METHOD_INITIALIZE] = { "InitializeConnection", false },
	[METHOD_GET_COMMANDS] = { "GetAsyncCommand", false },
	[METHOD_REGISTER] = { "RegisterDataSource", false },
	[METHOD_UPDATE] = { "UpdateDataSource", true }, /* from Android 13 */
	[METHOD_ADD_WRITER] = { "RegisterTraceWriter", false },
	[METHOD_REMOVE_WRITER] = { "UnregisterTraceWriter", false },
	[METHOD_STARTED] = { "NotifyDataSourceStarted", false },
	[METHOD_STOPPED] = { "NotifyDataSourceStopped", false },
	[METHOD_COMMIT] = { "CommitData", false },
};

struct port {
	const struct port_listener *listener;
	void *data;
	struct loop_watch *watch;
	struct array received;
	struct array unsent;
	bool awaits_room;
	int passed_fd;

	bool is_bound;
	uint32_t service_id;
	uint32_t method_ids[METHOD_COUNT]; /* 0 for one that traced lacks */
	uint64_t request_count;
};

static void send_unsent(struct port *port)
{
	int fd = watch_fd(port->watch);
	ssize_t sent = send(fd, port->unsent.data, port->unsent.size, MSG_NOSIGNAL);
	if (sent > 0)
		array_remove(&port->unsent, port->unsent.data, (size_t)sent);
	if ((sent < 0 && errno != EAGAIN) || port->unsent.size > MAX_UNSENT_BYTES) {
		shutdown(fd, SHUT_RDWR);
		port->unsent.size = 0;
	}
	if (port->awaits_room != (port->unsent.size > 0)) {
		port->awaits_room = !port->awaits_room;
		watch_set_events(port->watch, port->awaits_room ? EPOLLIN | EPOLLOUT : EPOLLIN);
	}
}

/* A request's id tells its method, so nothing need be kept until the reply. */
static void send_frame(struct port *port, Perfetto__Frame *frame, enum method method)
{
	SET_OPTIONAL(frame, request_id, ++port->request_count * METHOD_COUNT + method);
	message_append(&port->unsent, &frame->base);
	send_unsent(port);
}

static void call(struct port *port, enum method method, const ProtobufCMessage *arguments,
		 bool wants_reply)
{
	if (!port->method_ids[method])
		return;
	size_t size = arguments ? protobuf_c_message_get_packed_size(arguments) : 0;
	ProtobufCBinaryData packed = { size, xcalloc(size, 1) };
	if (arguments)
		protobuf_c_message_pack(arguments, packed.data);

	Perfetto__Frame__Call message = PERFETTO__FRAME__CALL__INIT;
	SET_OPTIONAL(&message, service_id, port->service_id);
	SET_OPTIONAL(&message, method_id, port->method_ids[method]);
	SET_OPTIONAL(&message, arguments, packed);
	SET_OPTIONAL(&message, drop_reply, !wants_reply);
	Perfetto__Frame frame = PERFETTO__FRAME__INIT;
	frame.call = &message;
	send_frame(port, &frame, method);
	free(packed.data);
}

void port_tell(struct port *port, enum method method, const ProtobufCMessage *arguments)
{
	call(port, method, arguments, false);
}

void port_ask(struct port *port, enum method method, const ProtobufCMessage *arguments)
{
	call(port, method, arguments, true);
}

static bool take_methods(struct port *port, const Perfetto__Frame__Bound *bound,
			 struct problem *problem)
{
	if (!bound || !bound->success)
		return problem_set(problem, false, "that is not its socket for producers");
	for (size_t i = 0; i < METHOD_COUNT; i++) {
		for (size_t j = 0; j < bound->n_methods; j++) {
			const char *name = bound->methods[j]->name;
			if (name && strcmp(name, methods[i].name) == 0)
				port->method_ids[i] = bound->methods[j]->id;
		}
		if (!port->method_ids[i] && !methods[i].is_optional)
			return problem_set(problem, false, "it is older than Android 10's");
	}
	port->service_id = bound->service_id;
	port->is_bound = true;
	port->listener->ready(port->data);
	return true;
}

static bool take_frame(struct port *port, const Perfetto__Frame *frame, struct problem *problem)
{
	if (!port->is_bound)
		return take_methods(port, frame->bound, problem);
	if (!frame->reply || !frame->reply->success)
		return problem_set(problem, false, "it refused a call");
	return port->listener->reply(port->data, (enum method)(frame->request_id % METHOD_COUNT),
				     frame->reply->result, problem);
}

static ssize_t receive_bytes(struct port *port)
{
	char bytes[4096];
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct msghdr message = {
		.msg_iov = &(struct iovec){ bytes, sizeof(bytes) },
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = CMSG_LEN(sizeof(int)), /* the padding would admit a second */
	};
	ssize_t size = recvmsg(watch_fd(port->watch), &message, MSG_CMSG_CLOEXEC);
	if (size <= 0)
		return size;
	const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	if (header && header->cmsg_type == SCM_RIGHTS &&
	    header->cmsg_len == CMSG_LEN(sizeof(int))) {
		close_fd(&port->passed_fd);
		memcpy(&port->passed_fd, CMSG_DATA(header), sizeof(int));
	}
	array_append(&port->received, bytes, (size_t)size);
	return size;
}

/* Fails once the connection is over. */
static bool receive(struct port *port, struct problem *problem)
{
	ssize_t size = receive_bytes(port);
	if (size == 0 || (size < 0 && errno != EAGAIN))
		return problem_set(problem, false, "the connection has closed");

	bool is_taken = true;
	while (is_taken) {
		void *frame;
		int result = message_take(&port->received, &perfetto__frame__descriptor,
					  PORT_MAX_FRAME_BYTES, &frame);
		if (result <= 0)
			return result == 0 ||
			       problem_set(problem, false,
					   "it sent something that is not Perfetto's protocol");
		is_taken = take_frame(port, frame, problem);
		message_destroy(frame);
	}
	return false;
}

static void on_socket(void *data, uint32_t events)
{
	struct port *port = data;
	if (events & EPOLLOUT)
		send_unsent(port);
	struct problem problem;
	if (!receive(port, &problem))
		port->listener->closed(port->data, problem.text);
}

struct port *port_create(struct loop *loop, int fd, const struct port_listener *listener,
			 void *data)
{
	struct port *port = xcalloc(1, sizeof(*port));
	*port = (struct port){ .listener = listener, .data = data, .passed_fd = -1 };
	port->watch = loop_watch(loop, fd, EPOLLIN, on_socket, port);
	if (!port->watch) {
		free(port);
		return NULL;
	}

	Perfetto__Frame__Bind bind = PERFETTO__FRAME__BIND__INIT;
	bind.service_name = "ProducerPort";
	Perfetto__Frame frame = PERFETTO__FRAME__INIT;
	frame.bind = &bind;
	send_frame(port, &frame, METHOD_INITIALIZE);
	return port;
}

void port_destroy(struct port *port)
{
	if (!port)
		return;
	watch_destroy(port->watch);
	close_fd(&port->passed_fd);
	array_finish(&port->received);
	array_finish(&port->unsent);
	free(port);
}

int port_take_fd(struct port *port)
{
	int fd = port->passed_fd;
	port->passed_fd = -1;
	return fd;
}
