#include "daemon/control/start.h"

#include <sys/socket.h>

#include "base/clock.h"
#include "daemon/control/client_sink.h"
#include "daemon/control/describe.h"
#include "daemon/control/disk_request.h"
#include "daemon/control/live_stream.h"
#include "daemon/sinks/file_sink.h"
#include "daemon/sinks/trace_consumer.h"

/* Returns NULL after telling the client why. */
static struct recording *prepare(struct control_client *client)
{
	const Gputap__Request *request = client->request;
	bool is_background = request->kind_case == GPUTAP__REQUEST__KIND_START;
	struct problem problem;
	struct recording *recording =
		engine_prepare(client->service->engine,
			       is_background ? request->start : request->record, &problem);
	if (!recording)
		client_fail(client, problem.is_mistake, "%s", problem.text);
	return recording;
}

/* 0 if the client is in a pid namespace that the daemon cannot see. */
static int32_t peer_pid(const struct control_client *client)
{
	struct ucred peer = { 0 };
	getsockopt(watch_fd(client->watch), SOL_SOCKET, SO_PEERCRED, &peer,
		   &(socklen_t){ sizeof(peer) });
	return peer.pid;
}

static void send_started(struct control_client *client, const struct recording *recording)
{
	struct pool pool = { 0 };
	Gputap__Recording description = describe_recording(recording, false);
	Gputap__Started started = GPUTAP__STARTED__INIT;
	started.recording = &description;
	started.frames_socket = (char *)service_frames_socket(client->service);
	started.inventory =
		describe_inventory(&pool, client->service->engine, &recording->selection);
	Gputap__Reply reply = GPUTAP__REPLY__INIT;
	reply.started = &started;
	SET_OPTIONAL(&reply, is_last, client->request->kind_case == GPUTAP__REQUEST__KIND_START);
	client_send(client, &reply);
	pool_finish(&pool);
}

static void start(struct control_client *client)
{
	struct engine *engine = client->service->engine;
	bool is_background = client->request->kind_case == GPUTAP__REQUEST__KIND_START;
	struct recording *recording = prepare(client);
	if (!recording)
		return;
	recording->client_pid = peer_pid(client);
	if (!is_background)
		engine_start(engine, recording, RECORDING_FOREGROUND,
			     trace_consumer_create(client_sink_create(client, recording)));
	else if (client->file)
		service_start_recording(client->service, recording, client->file);
	else
		service_start_flight_recorder(client->service, recording);
	client->file = NULL;
	send_started(client, recording);
}

static void on_apps_joined(void *data, uint32_t events)
{
	(void)events;
	struct control_client *client = data;
	inventory_hold(client->service->engine->inventory, &client->hold);
}

/* With no GPU, whether there is anything to record depends on apps that may be about to join. */
static bool wait_for_apps(struct control_client *client)
{
	struct engine *engine = client->service->engine;
	const Gputap__Request *request = client->request;
	if (request->kind_case != GPUTAP__REQUEST__KIND_RECORD || request->record->expects_frames ||
	    inventory_devices(engine->inventory)->size || client->delay ||
	    clock_now_ns() >= engine->apps_joined_ns)
		return false;
	client->delay = loop_timer(engine->loop, on_apps_joined, client);
	timer_set(client->delay, engine->apps_joined_ns);
	return true;
}

static void on_file_created(struct disk_request *request, struct control_client *client)
{
	(void)request;
	if (client->file->has_failed)
		client_fail(client, false, "%s", client->file->error);
	else
		start(client);
}

/* The settings are tried first, since making room for a file may remove an incident. */
static void create_file(struct control_client *client)
{
	static const struct disk_task task = { .answer = on_file_created };
	struct recording *trial = prepare(client);
	if (trial && disk_request_may_start(client)) {
		client->file = file_sink_create(client->service->traces);
		disk_request_start(client, &task, NULL);
	}
	recording_destroy(trial);
}

void start_recording(struct control_client *client)
{
	const Gputap__Request *request = client->request;
	if (request->kind_case == GPUTAP__REQUEST__KIND_LIVE) {
		const struct recording *recording = live_stream_start(client);
		if (recording)
			send_started(client, recording);
	} else if (request->kind_case == GPUTAP__REQUEST__KIND_START && !request->start->watch) {
		create_file(client);
	} else if (!wait_for_apps(client)) {
		start(client);
	}
}
