#include "cli/adb/daemon.h"

#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/adb/app.h"
#include "cli/settings.h"
#include "daemon/platform.h"

#define SERVICE_START_TRIES 25
#define SERVICE_START_PAUSE_US 200000

/* A pushed daemon exits when idle, so that a newer gputap gets to push its own. */
#define START_PUSHED \
	"./gputapd --detach --idle-exit 10m --config /dev/null --frames no " \
	"--trace-dir \"$PWD/traces\" --socket %s </dev/null >log 2>&1 || { cat log >&2; false; }"

static bool answers(struct adb_device *device, const char *socket_name, struct problem *problem)
{
	struct connection connection;
	adb_exchange(device, socket_name, &connection, &REQUEST(STATUS, status, true), problem);
	bool has_answered = connection.reply != NULL;
	connection_close(&connection);
	return has_answered;
}

static bool start_pushed(struct adb_device *device, struct problem *problem)
{
	if (!adb_push_program(device, "gputapd", problem))
		return false;
	if (adb_shell(device, problem, START_PUSHED, adb_quote(device, device->pushed_socket)))
		return true;
	/* Another gputap may have been quicker. */
	return answers(device, device->pushed_socket, &(struct problem){ 0 });
}

/* init makes the socket only when it starts the service. */
static bool start_service(struct adb_device *device, struct problem *problem)
{
	if (!adb_shell(device, problem, "setprop " ANDROID_START_PROPERTY " 1"))
		return false;
	for (int i = 0; i < SERVICE_START_TRIES && !device->has_timed_out; i++) {
		if (answers(device, ANDROID_SOCKET, problem))
			return true;
		usleep(SERVICE_START_PAUSE_US);
	}
	return problem_set(problem, false, "it does not answer; see `adb logcat -s gputapd init`");
}

/* Call this after an exchange has failed. A daemon that hangs still holds its socket. */
static bool start(struct adb_device *device, const char *socket_name, struct problem *problem)
{
	if (device->has_timed_out)
		return false;
	if (socket_name == device->pushed_socket)
		return start_pushed(device, problem);
	return device->has_service && strcmp(socket_name, ANDROID_SOCKET) == 0 &&
	       start_service(device, problem);
}

static bool ensure_running(struct adb_device *device, const char *socket_name,
			   struct problem *problem)
{
	return answers(device, socket_name, problem) || start(device, socket_name, problem);
}

bool adb_daemon_status(struct adb_device *device, struct connection *connection,
		       struct problem *problem)
{
	const Gputap__Request request = REQUEST(STATUS, status, true);
	if (adb_exchange(device, device->socket, connection, &request, problem))
		return true;
	connection_close(connection);
	return start(device, device->socket, problem) &&
	       adb_exchange(device, device->socket, connection, &request, problem);
}

static int count_sources(const Gputap__Inventory *inventory)
{
	int count = inventory && inventory->sees_display;
	for (size_t i = 0; inventory && i < inventory->n_gpus; i++) {
		Gputap__Counter *const *counters = inventory->gpus[i]->counters;
		for (size_t j = 0; j < inventory->gpus[i]->n_counters; j++)
			count +=
				j == 0 || strcmp(counters[j]->source, counters[j - 1]->source) != 0;
	}
	return count;
}

/* How much a daemon has of what the request asks about. A running recording beats an ended one. */
static int rate(struct adb_device *device, const char *socket_name, const Gputap__Request *request)
{
	struct connection connection;
	int rating = -1;
	if (adb_exchange(device, socket_name, &connection, request, &(struct problem){ 0 })) {
		const Gputap__Reply *reply = connection.reply;
		rating = count_sources(reply->inventory) + (reply->n_traces > 0);
		for (size_t i = 0; i < reply->n_recordings; i++)
			rating = MAX(rating, reply->recordings[i]->is_finished ? 1 : 2);
	}
	connection_close(&connection);
	return rating;
}

static void use(struct adb_device *device, const char *socket_name, const char *reason)
{
	device->socket = socket_name;
	const char *name = socket_name;
	if (socket_name == device->pushed_socket)
		name = device->is_root ? "a pushed gputapd, as root"
				       : "a pushed gputapd, as the shell user";
	else if (strcmp(socket_name, ANDROID_SOCKET) == 0)
		name = "the installed service";
	log_info("%s: using %s%s", device->serial, name, reason);
}

/* A request about recordings that exist must go where they are. False if that does not decide. */
static bool use_holder(struct adb_device *device, Gputap__Request__KindCase kind)
{
	if (kind == GPUTAP__REQUEST__KIND_LIST || kind == GPUTAP__REQUEST__KIND_START ||
	    kind == GPUTAP__REQUEST__KIND_RECORD || kind == GPUTAP__REQUEST__KIND_LIVE)
		return false;
	bool is_pull = kind == GPUTAP__REQUEST__KIND_LIST_TRACES;
	Gputap__Request request =
		is_pull ? REQUEST(LIST_TRACES, list_traces, true) : REQUEST(STATUS, status, true);
	int service = rate(device, ANDROID_SOCKET, &request);
	int pushed = rate(device, device->pushed_socket, &request);
	if (service > 0 && pushed > 0)
		log_info("both daemons have %s; --socket service or --socket pushed chooses",
			 is_pull ? "traces" : "recordings");
	if (service != pushed)
		use(device, service > pushed ? ANDROID_SOCKET : device->pushed_socket, "");
	return service != pushed;
}

static void use_better_reader(struct adb_device *device)
{
	int service = rate(device, ANDROID_SOCKET, &REQUEST(LIST, list, true));
	int pushed = rate(device, device->pushed_socket, &REQUEST(LIST, list, true));
	bool is_pushed = pushed > service;
	char reason[96];
	format_into(reason, sizeof(reason), "; it reads %d source%s, and %s %d",
		    MAX(service, pushed), MAX(service, pushed) == 1 ? "" : "s",
		    is_pushed ? "the installed service" : "a pushed gputapd",
		    MAX(MIN(service, pushed), 0));
	use(device, is_pushed ? device->pushed_socket : ANDROID_SOCKET, reason);
}

/* Policy keeps the installed service from SurfaceFlinger, and so from live frames. */
static void choose(struct adb_device *device, const Gputap__Request *request,
		   struct problem *problem)
{
	bool has_service = device->has_service && ensure_running(device, ANDROID_SOCKET, problem);
	if (device->has_service && !has_service)
		log_info("%s: cannot start the installed service: %s", device->serial,
			 problem->text);
	bool has_pushed = ensure_running(device, device->pushed_socket, problem);

	if (!has_service && !has_pushed)
		adb_explain(device, problem, "cannot start gputapd");
	else if (!has_service || !has_pushed)
		use(device, has_service ? ANDROID_SOCKET : device->pushed_socket, "");
	else if (request->kind_case == GPUTAP__REQUEST__KIND_START &&
		 settings_have_frame_rule(request->start))
		use(device, device->pushed_socket, "; the installed service sees no frames");
	else if (!use_holder(device, request->kind_case))
		use_better_reader(device);
}

static void use_named(struct adb_device *device, const char *name, struct problem *problem)
{
	const char *socket_name = name;
	if (strcmp(name, "pushed") == 0)
		socket_name = device->pushed_socket;
	else if (strcmp(name, "service") == 0)
		socket_name = ANDROID_SOCKET;

	if (ensure_running(device, socket_name, problem))
		use(device, socket_name, "");
	else if (strcmp(name, "service") == 0 && !device->has_service)
		problem_set(problem, false, "%s has no " ANDROID_DAEMON, device->serial);
	else
		adb_explain(device, problem, "cannot reach gputapd (%s)", name);
}

struct adb_device *adb_daemon(const struct call *call, const Gputap__Request *request,
			      struct problem *problem)
{
	const char *package = call_option(call, "app");
	if (package && !is_package_name(package)) {
		problem_set(problem, true, "\"%s\" is not a package name such as com.example.game",
			    package);
		return NULL;
	}
	struct adb_device *device = adb_device(call, problem);
	if (!device || device->socket)
		return device;
	const char *name = call_option(call, "socket");
	if (name)
		use_named(device, name, problem);
	else
		choose(device, request, problem);
	return device->socket ? device : NULL;
}

bool adb_ask(struct connection *connection, const struct call *call, const Gputap__Request *request,
	     struct problem *problem)
{
	struct adb_device *device = adb_daemon(call, request, problem);
	if (!device)
		return false;
	if (adb_exchange(device, device->socket, connection, request, problem))
		return true;
	return connection->reply ? false : adb_explain(device, problem, "cannot reach gputapd");
}
