#include "cli/host.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/log.h"
#include "base/socket.h"
#include "cli/local.h"
#include "daemon/platform.h"

bool host_ask_local(struct connection *connection, const struct call *call,
		    const Gputap__Request *request, struct problem *problem)
{
	connection->local = local_create(call_option(call, "root"), request->kind_case,
					 &connection->fd, problem);
	if (!connection->local)
		return false;
	connection->socket_name = local_socket_name(connection->local);
	return connection_exchange(connection, request, problem);
}

/* Anyone can take an abstract name, and would be told what we record and could feed us lies. */
static bool check_owner(int fd, const char *name, struct problem *problem)
{
	struct ucred peer = { .uid = (uid_t)-1 };
	socklen_t size = sizeof(peer);
	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	if (peer.uid == 0 || peer.uid == geteuid())
		return true;
	const struct passwd *service = getpwnam(SERVICE_USER);
	return (service && peer.uid == service->pw_uid) ||
	       problem_set(problem, false,
			   "%s belongs to user %u, who is not root, you or " SERVICE_USER, name,
			   peer.uid);
}

bool host_ask_daemon(struct connection *connection, const struct call *call,
		     const Gputap__Request *request, struct problem *problem)
{
	const char *given = call_option(call, "socket");
	if (!given && request->kind_case == GPUTAP__REQUEST__KIND_MARK)
		given = getenv(MARK_SOCKET_VARIABLE);
	const char *name = given ? given : DEFAULT_SOCKET;
	/* A blocking connect would wait for ever on a stopped daemon whose queue is full. */
	int fd = socket_connect(name, SOCK_STREAM | SOCK_NONBLOCK);
	bool is_absent = fd == -ENOENT || fd == -ECONNREFUSED;
	if (fd == -EAGAIN)
		return problem_set(problem, false, "gputapd does not answer; its queue is full");
	if (fd < 0) {
		const char *advice = fd == -EACCES ? " (it serves the group " SERVICE_GROUP ")"
				     : is_absent   ? " (" HOW_TO_START ")"
						   : "";
		problem_set(problem, false, "cannot reach gputapd at %s: %s%s", name, strerror(-fd),
			    given ? "" : advice);
	} else {
		connection->fd = fd;
		connection->socket_name = name;
		if (check_owner(fd, name, problem) &&
		    connection_exchange(connection, request, problem))
			return true;
		if (!connection->reply || !connection->reply->is_refusal)
			return false;
	}

	if (given || (request->kind_case != GPUTAP__REQUEST__KIND_LIST &&
		      request->kind_case != GPUTAP__REQUEST__KIND_RECORD &&
		      request->kind_case != GPUTAP__REQUEST__KIND_LIVE))
		return false;
	if (!is_absent)
		log_info("%s; going on without it", problem->text);
	connection_close(connection);
	return host_ask_local(connection, call, request, problem);
}
