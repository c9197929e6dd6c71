#include "daemon/control/start.h"

#include "base/clock.h"
#include "daemon/control/client_sink.h"
#include "daemon/control/describe.h"
#include "daemon/control/disk_request.h"
#include "daemon/sinks/file_sink.h"

static struct recording *start_foreground(struct client *client, const Gputap__Settings *settings,
					  struct problem *problem)
{
	struct engine *engine = client->server->engine;
	struct recording *recording = engine_prepare(engine, settings, problem);
	if (recording)
		engine_start(engine, recording, client_sink_create(client, recording));
	return recording;
}

static struct recording *start_background(struct client *client, const Gputap__Settings *settings,
					  struct problem *problem)
{
	struct recording *recording =
		server_start_recording(client->server, settings, client->file, problem);
	if (recording)
		client->file = NULL;
	return recording;
}

static void start(struct client *client)
{
	const Gputap__Request *request = client->request;
	struct engine *engine = client->server->engine;
	bool is_background = request->kind_case == GPUTAP__REQUEST__KIND_START;
	struct problem problem;
	struct recording *recording = is_background
					      ? start_background(client, request->start, &problem)
					      : start_foreground(client, request->record, &problem);
	if (!recording) {
		client_fail(client, problem.is_mistake, "%s", problem.text);
		return;
	}

	struct pool pool = { 0 };
	Gputap__Recording description = describe_recording(recording, false);
	Gputap__Started started = GPUTAP__STARTED__INIT;
	started.recording = &description;
	started.frames_socket = engine->frames ? engine->frames_socket : NULL;
	started.inventory = describe_inventory(&pool, engine, &recording->selection);
	Gputap__Reply reply = GPUTAP__REPLY__INIT;
	reply.started = &started;
	SET_OPTIONAL(&reply, is_last, is_background);
	client_send(client, &reply);
	pool_finish(&pool);
}

static void on_apps_joined(void *data, uint32_t events)
{
	(void)events;
	struct client *client = data;
	inventory_hold(client->server->engine->inventory, &client->hold);
}

/* With no GPU, whether there is anything to record depends on apps that may be about to join. */
static bool wait_for_apps(struct client *client)
{
	struct engine *engine = client->server->engine;
	const Gputap__Request *request = client->request;
	if (request->kind_case != GPUTAP__REQUEST__KIND_RECORD || request->record->expects_frames ||
	    inventory_devices(engine->inventory)->size || client->delay ||
	    clock_now_ns() >= engine->apps_joined_ns)
		return false;
	client->delay = loop_timer(engine->loop, on_apps_joined, client);
	timer_set(client->delay, engine->apps_joined_ns);
	return true;
}

static void on_file_created(struct disk_request *disk_request, struct client *client)
{
	(void)disk_request;
	if (client->file->has_failed)
		client_fail(client, false, "%s", client->file->error);
	else
		start(client);
}

/* The settings are tried first, since making room for a file may remove an incident. */
static void create_file(struct client *client)
{
	struct problem problem;
	struct recording *trial =
		engine_prepare(client->server->engine, client->request->start, &problem);
	if (!trial) {
		client_fail(client, problem.is_mistake, "%s", problem.text);
	} else if (disk_request_may_start(client)) {
		client->file = file_sink_create(client->server->traces);
		disk_request_start(client, NULL, NULL, on_file_created);
	}
	recording_destroy(trial);
}

void start_recording(struct client *client)
{
	const Gputap__Request *request = client->request;
	if (request->kind_case == GPUTAP__REQUEST__KIND_START && !request->start->watch)
		create_file(client);
	else if (!wait_for_apps(client))
		start(client);
}
