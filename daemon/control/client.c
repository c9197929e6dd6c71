#include "daemon/control/client.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "protos/message.h"

size_t client_backlog(const struct control_client *client)
{
	return client->unsent.size - client->sent_bytes;
}

/* False if the peer has gone. */
static bool send_some(struct control_client *client)
{
	if (client_backlog(client) == 0)
		return true;
	ssize_t sent =
		send(watch_fd(client->watch), (char *)client->unsent.data + client->sent_bytes,
		     client_backlog(client), MSG_DONTWAIT | MSG_NOSIGNAL);
	if (sent < 0)
		return errno == EAGAIN;
	client->sent_bytes += (size_t)sent;
	if (client->sent_bytes >= client_backlog(client)) {
		array_remove(&client->unsent, client->unsent.data, client->sent_bytes);
		client->sent_bytes = 0;
	}
	return true;
}

static void update_events(struct control_client *client)
{
	bool writes = client_backlog(client) > 0 || client->is_done || client->file_fd >= 0;
	if (writes != client->wants_to_write)
		watch_set_events(client->watch, EPOLLIN | (writes ? EPOLLOUT : 0));
	client->wants_to_write = writes;
}

void client_send(struct control_client *client, const Gputap__Reply *reply)
{
	if (client->is_done)
		return;
	client->is_done = reply->is_last;
	message_append(&client->unsent, &reply->base);
	send_some(client);
	update_events(client);
}

void client_send_data(struct control_client *client, const void *data, size_t size)
{
	Gputap__Reply reply = GPUTAP__REPLY__INIT;
	SET_OPTIONAL(&reply, data, ((ProtobufCBinaryData){ size, (uint8_t *)data }));
	client_send(client, &reply);
}

void client_finish(struct control_client *client, Gputap__Reply *reply)
{
	SET_OPTIONAL(reply, is_last, true);
	client_send(client, reply);
}

void client_fail(struct control_client *client, bool is_mistake, const char *format, ...)
{
	Gputap__Reply reply = GPUTAP__REPLY__INIT;
	va_list arguments;
	va_start(arguments, format);
	reply.error = xvasprintf(format, arguments);
	va_end(arguments);
	SET_OPTIONAL(&reply, is_mistake, is_mistake);
	client_finish(client, &reply);
	free(reply.error);
}

static void take_requests(struct control_client *client)
{
	void *message;
	int result;
	while ((result = message_take(&client->received, &gputap__request__descriptor,
				      MAX_REQUEST_BYTES, &message)) > 0) {
		/* Parts of a request are copied later, where a failure could not be told. */
		Gputap__Request *request = message_copy(message);
		message_destroy(message);
		if (!request) {
			result = -EBADMSG;
			break;
		}
		if (!client->request) {
			client->request = request;
			client->handler->begin(client);
		} else {
			client->handler->interrupt(client, request);
			message_destroy(request);
		}
	}
	if (result == -EMSGSIZE)
		client_fail(client, true, "the request is larger than %zu bytes",
			    MAX_REQUEST_BYTES);
	else if (result < 0)
		client_fail(client, true, "the request is malformed");
}

/* False if the peer has gone. */
static bool receive_some(struct control_client *client)
{
	char bytes[4096];
	ssize_t size = recv(watch_fd(client->watch), bytes, sizeof(bytes), MSG_DONTWAIT);
	if (size > 0 && !client->is_done) {
		array_append(&client->received, bytes, (size_t)size);
		take_requests(client);
	}
	return size > 0 || (size < 0 && errno == EAGAIN);
}

static void on_ready(void *data, uint32_t events)
{
	struct control_client *client = data;
	bool is_there =
		(!(events & ~(uint32_t)EPOLLOUT) || receive_some(client)) && send_some(client);
	if (!is_there || (client->is_done && client_backlog(client) == 0)) {
		client_destroy(client);
		return;
	}
	if (client->file_fd >= 0 && client_backlog(client) == 0)
		client->handler->send_more(client);
	update_events(client);
}

struct control_client *client_create(struct array *list, struct service *service,
				     const struct client_handler *handler, int fd)
{
	struct control_client *client = xcalloc(1, sizeof(*client));
	*client = (struct control_client){ list, service, handler, .file_fd = -1 };
	client->watch = loop_watch(service->engine->loop, fd, EPOLLIN, on_ready, client);
	if (!client->watch) {
		free(client);
		return NULL;
	}
	array_add_pointer(list, client);
	return client;
}

void client_destroy(struct control_client *client)
{
	client->handler->end(client);
	array_remove_pointer(client->list, client);
	watch_destroy(client->watch);
	message_destroy(client->request);
	array_finish(&client->received);
	array_finish(&client->unsent);
	free(client);
}
