#include "cli/adb/daemon.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/adb/adb.h"
#include "daemon/platform.h"

#define SERVICE_START_TRIES 25
#define SERVICE_START_PAUSE_US 200000

/* It goes away by itself, so that nothing lingers and a newer gputap gets to push its own. */
#define START_PUSHED \
	"./gputapd --detach --idle-exit 10m --config /dev/null --frames no " \
	"--trace-dir \"$PWD/traces\" --socket %s </dev/null >log 2>&1 || { cat log >&2; false; }"

static bool answers(struct adb_device *device, const char *socket_name)
{
	struct connection connection;
	bool has_answered =
		adb_exchange(device, socket_name, &connection, &REQUEST(STATUS, status, true));
	connection_close(&connection);
	return has_answered;
}

static bool start_pushed(struct adb_device *device)
{
	/* The second is how a 64-bit kernel describes itself to a 32-bit shell. */
	const char *machine = strcmp(device->machine, "armv8l") == 0 ? "aarch64" : device->machine;
	const char *program = adb_find_product(device, machine, "gputapd");
	if (!program) {
		format_into(device->tool.error, sizeof(device->tool.error),
			    "the device is %s, and this gputap has no binary for that; "
			    "`make device DEVICE_ARCH=%s` builds one",
			    machine, machine);
		return false;
	}
	if (!adb_push(device, program, "gputapd"))
		return false;
	if (adb_shell(device, START_PUSHED, adb_quote(device, device->pushed_socket)))
		return true;

	/* Another gputap may have been quicker. */
	char error[sizeof(device->tool.error)];
	memcpy(error, device->tool.error, sizeof(error));
	bool is_running = answers(device, device->pushed_socket);
	memcpy(device->tool.error, error, sizeof(error));
	return is_running;
}

/* init makes the socket only when it starts the service. */
static bool start_service(struct adb_device *device)
{
	if (!adb_shell(device, "setprop " ANDROID_START_PROPERTY " 1"))
		return false;
	for (int i = 0; i < SERVICE_START_TRIES; i++) {
		if (answers(device, ANDROID_SOCKET))
			return true;
		usleep(SERVICE_START_PAUSE_US);
	}
	format_into(device->tool.error, sizeof(device->tool.error),
		    "it does not answer; see `adb logcat -s gputapd init`");
	return false;
}

static bool start(struct adb_device *device, const char *socket_name)
{
	if (socket_name == device->pushed_socket)
		return start_pushed(device);
	return device->has_service && strcmp(socket_name, ANDROID_SOCKET) == 0 &&
	       start_service(device);
}

static bool ensure_running(struct adb_device *device, const char *socket_name)
{
	return answers(device, socket_name) || start(device, socket_name);
}

bool adb_daemon_status(struct adb_device *device, struct connection *connection)
{
	const Gputap__Request request = REQUEST(STATUS, status, true);
	if (adb_exchange(device, device->socket, connection, &request))
		return true;
	connection_close(connection);
	return start(device, device->socket) &&
	       adb_exchange(device, device->socket, connection, &request);
}

static int count_sources(const Gputap__Inventory *inventory)
{
	int count = 0;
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
	if (adb_exchange(device, socket_name, &connection, request) && !connection.reply->error) {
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

/* A verb about recordings that exist must go where they are. */
static bool use_holder(struct adb_device *device, const struct verb *verb)
{
	if (verb == &list_verb || verb == &doctor_verb || verb == &record_verb ||
	    verb == &start_verb || verb == &watch_verb)
		return false;
	bool is_pull = verb == &pull_verb;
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

static void choose(struct adb_device *device, const struct verb *verb)
{
	bool has_service = device->has_service && ensure_running(device, ANDROID_SOCKET);
	if (device->has_service && !has_service)
		adb_complain(device, "cannot start the installed service");
	bool has_pushed = ensure_running(device, device->pushed_socket);

	if (!has_service && !has_pushed)
		adb_complain(device, "cannot start gputapd");
	else if (!has_service || !has_pushed)
		use(device, has_service ? ANDROID_SOCKET : device->pushed_socket, "");
	else if (!use_holder(device, verb))
		use_better_reader(device);
}

static void use_named(struct adb_device *device, const char *name)
{
	const char *socket_name = name;
	if (strcmp(name, "pushed") == 0)
		socket_name = device->pushed_socket;
	else if (strcmp(name, "service") == 0)
		socket_name = ANDROID_SOCKET;

	if (ensure_running(device, socket_name))
		use(device, socket_name, "");
	else if (strcmp(name, "service") == 0 && !device->has_service)
		log_error("%s has no " ANDROID_DAEMON, device->serial);
	else
		adb_complain(device, "cannot reach gputapd (%s)", name);
}

struct adb_device *adb_daemon(const struct call *call)
{
	struct adb_device *device = adb_device(call);
	if (!device || device->socket)
		return device;
	const char *name = call_option(call, "socket");
	if (name)
		use_named(device, name);
	else
		choose(device, call->verb);
	return device->socket ? device : NULL;
}

int adb_ask(struct connection *connection, const struct call *call, const Gputap__Request *request)
{
	struct adb_device *device = adb_daemon(call);
	if (!device)
		return EXIT_FAILURE;
	if (!adb_exchange(device, device->socket, connection, request))
		return adb_complain(device, "cannot reach gputapd");
	return EXIT_SUCCESS;
}
