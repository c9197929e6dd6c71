#include "cli/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "cli/local.h"
#include "protos/message.h"

/*
 * A daemon that has been silent for a second is pinged, and answers at once however slow the work
 * that we wait for. A wait counts for no more than its timeout, so that time in which we were
 * stopped ourselves, as by Ctrl-Z, is not taken for the daemon's silence.
 */
#define PING_AFTER_NS NS_PER_S
#define MAX_SILENCE_NS (6 * NS_PER_S)

void connection_send(struct connection *connection, const Gputap__Request *request)
{
	struct array bytes = { 0 };
	message_append(&bytes, &request->base);
	send(connection->fd, bytes.data, bytes.size, MSG_NOSIGNAL | MSG_DONTWAIT);
	array_finish(&bytes);
}

bool connection_has_timed_out(const struct connection *connection)
{
	return connection->silent_ns >= MAX_SILENCE_NS;
}

static bool note_silence(struct connection *connection, int64_t waited_ns, struct problem *problem)
{
	bool has_pinged = connection->silent_ns >= PING_AFTER_NS;
	connection->silent_ns += waited_ns;
	if (!has_pinged && connection->silent_ns >= PING_AFTER_NS)
		connection_send(connection, &REQUEST(PING, ping, true));
	return !connection_has_timed_out(connection) ||
	       problem_set(problem, false, "gputapd does not answer; it is stopped or hung");
}

static bool receive_bytes(struct connection *connection, int wake_fd, struct problem *problem)
{
	struct pollfd waits[] = { { connection->fd, POLLIN, 0 }, { wake_fd, POLLIN, 0 } };
	int64_t begin_ns = clock_now_ns();
	poll(waits, ARRAY_LEN(waits), PING_AFTER_NS / NS_PER_MS);
	if (!waits[0].revents)
		return connection->local ||
		       note_silence(connection, MIN(clock_now_ns() - begin_ns, PING_AFTER_NS),
				    problem);

	char bytes[32 * 1024];
	ssize_t size = recv(connection->fd, bytes, sizeof(bytes), 0);
	if (size <= 0)
		return problem_set(problem, false, "the connection to gputapd was lost");
	array_append(&connection->received, bytes, (size_t)size);
	connection->silent_ns = 0;
	return true;
}

bool connection_poll(struct connection *connection, int wake_fd, struct problem *problem)
{
	message_destroy(connection->reply);
	void *message = connection->reply = NULL;
	int result = message_take(&connection->received, &gputap__reply__descriptor,
				  MAX_REPLY_BYTES, &message);
	if (result == 0)
		return receive_bytes(connection, wake_fd, problem);
	if (result < 0)
		return problem_set(problem, false, "the reply is not gputapd's");

	Gputap__Reply *reply = message;
	/* An empty reply answers a ping. A reading is never empty, and is slow to measure. */
	if (!reply->reading && protobuf_c_message_get_packed_size(message) == 0)
		message_destroy(message);
	else
		connection->reply = reply;
	return !connection->reply || !reply->error ||
	       problem_set(problem, reply->is_mistake, "%s", reply->error);
}

bool connection_receive(struct connection *connection, struct problem *problem)
{
	while (connection_poll(connection, -1, problem)) {
		if (connection->reply)
			return true;
	}
	return false;
}

bool connection_exchange(struct connection *connection, const Gputap__Request *request,
			 struct problem *problem)
{
	connection_send(connection, request);
	return connection_receive(connection, problem);
}

void connection_close(struct connection *connection)
{
	close_fd(&connection->fd);
	local_destroy(connection->local);
	message_destroy(connection->reply);
	array_finish(&connection->received);
	*connection = CONNECTION_INIT;
}
