#include "daemon/control/requests.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "daemon/control/client_sink.h"
#include "daemon/control/describe.h"
#include "daemon/control/disk_request.h"
#include "daemon/control/start.h"
#include "daemon/control/traces.h"
#include "protos/vocabulary.h"

#define MAX_MARK_BYTES 200

static void send_inventory(struct client *client)
{
	struct pool pool = { 0 };
	Gputap__Reply reply = GPUTAP__REPLY__INIT;
	reply.inventory = describe_inventory(&pool, client->server->engine, NULL);
	client_finish(client, &reply);
	pool_finish(&pool);
}

static void on_inventory_ready(void *data)
{
	struct client *client = data;
	if (client->request->kind_case == GPUTAP__REQUEST__KIND_LIST)
		send_inventory(client);
	else if (!client->is_done)
		start_recording(client);
	/* One that waits for its file holds the GPUs for as long as it lasts. */
	if (!client->file)
		inventory_release(client->server->engine->inventory, &client->hold);
}

static bool is_running(const struct recording *recording)
{
	return recording->state == RECORDING_RUNS;
}

static bool is_watching(const struct recording *recording)
{
	return is_running(recording) && recording->sink->ops->save_history;
}

static bool is_in_background(const struct recording *recording)
{
	return recording->sink->path[0] || recording->sink->ops->save_history;
}

/* Replies with the recordings that pass the test. With no test: all, and those that have ended. */
static void send_recordings(struct client *client, bool (*test)(const struct recording *))
{
	struct pool pool = { 0 };
	struct array list = { 0 };
	if (!test)
		array_append(&list, client->server->finished.data, client->server->finished.size);
	array_for_each(struct recording *, recording, &client->server->engine->recordings) {
		if (test && !test(*recording))
			continue;
		Gputap__Recording *description = pool_alloc(&pool, 1, sizeof(*description));
		*description = describe_recording(*recording, false);
		array_add_pointer(&list, description);
	}
	Gputap__Reply reply = GPUTAP__REPLY__INIT;
	reply.recordings = pool_adopt_pointers(&pool, &list, &reply.n_recordings);
	client_finish(client, &reply);
	pool_finish(&pool);
}

static void report_finished(struct client *client, uint32_t id)
{
	array_for_each(Gputap__Recording *, finished, &client->server->finished) {
		if ((*finished)->id == id) {
			client_finish_with(client, *finished);
			return;
		}
	}
	client_fail(client, false, "there is no background recording %u", id);
}

/*
 * What a `stop` without an id means: the only background recording, or else the latest, if it has
 * ended by itself. A flight recorder is meant to stay on, so it is never that. 0 after a refusal.
 */
static uint32_t implied_id(struct client *client)
{
	uint32_t id = 0;
	array_for_each(struct recording *, recording, &client->server->engine->recordings) {
		if (!is_in_background(*recording) || (*recording)->sink->ops->save_history)
			continue;
		if (id) {
			client_fail(
				client, true,
				"several recordings are running; give an id from `gputap status`");
			return 0;
		}
		id = (*recording)->id;
	}
	id = id ? id : client->server->unstopped_id;
	if (!id)
		client_fail(client, false,
			    "no background recording is running; a flight recorder is "
			    "stopped by its id from `gputap status`");
	return id;
}

static void stop(struct client *client, uint32_t id)
{
	struct server *server = client->server;
	if (!id && !(id = implied_id(client)))
		return;
	if (id == server->unstopped_id)
		server->unstopped_id = 0;
	array_for_each(struct recording *, recording, &server->engine->recordings) {
		if ((*recording)->id == id && is_in_background(*recording)) {
			client->awaited_id = id;
			engine_stop(server->engine, *recording);
			return;
		}
	}
	report_finished(client, id);
}

static void on_history_saved(struct disk_request *disk_request, struct client *client)
{
	(void)disk_request;
	send_recordings(client, is_watching);
}

static void add_point(struct client *client, char *name, bool is_trigger)
{
	struct engine *engine = client->server->engine;
	if (strlen(name) > MAX_MARK_BYTES) {
		client_fail(client, true, "the name is longer than %d bytes", MAX_MARK_BYTES);
		return;
	}
	text_make_utf8(name);

	bool (*test)(const struct recording *) = is_trigger ? is_watching : is_running;
	struct recording_event mark = { .category = CATEGORY_MARK, .name = name };
	int64_t now_ns = clock_now_ns();
	bool is_taken = false;
	array_for_each(struct recording *, recording, &engine->recordings) {
		if (!test(*recording))
			continue;
		is_taken = true;
		if (is_trigger)
			recording_trigger(*recording, name, now_ns);
		else
			recording_add_instant(*recording, now_ns, &mark);
	}
	if (!is_taken) {
		client_fail(client, false, "%s",
			    is_trigger ? "no flight recorder is running; `gputap watch` starts one"
				       : "no recording is running");
	} else if (is_trigger) {
		engine_flush(engine);
		disk_request_start(client, NULL, NULL, on_history_saved);
	} else {
		send_recordings(client, is_running);
	}
}

void requests_begin(struct client *client)
{
	const Gputap__Request *request = client->request;
	switch (request->kind_case) {
	case GPUTAP__REQUEST__KIND_LIST:
	case GPUTAP__REQUEST__KIND_RECORD:
	case GPUTAP__REQUEST__KIND_START:
		/* A thread that hung when the last recording ended may have let go of its GPU. */
		sampler_drain(&client->server->engine->sampler);
		client->hold = (struct inventory_hold){ on_inventory_ready, client };
		inventory_hold(client->server->engine->inventory, &client->hold);
		break;
	case GPUTAP__REQUEST__KIND_STOP:
		stop(client, request->stop);
		break;
	case GPUTAP__REQUEST__KIND_STATUS:
		send_recordings(client, NULL);
		break;
	case GPUTAP__REQUEST__KIND_MARK:
		add_point(client, request->mark, false);
		break;
	case GPUTAP__REQUEST__KIND_TRIGGER:
		add_point(client, request->trigger, true);
		break;
	case GPUTAP__REQUEST__KIND_LIST_TRACES:
		traces_list(client);
		break;
	case GPUTAP__REQUEST__KIND_FETCH_TRACE:
		traces_fetch(client);
		break;
	case GPUTAP__REQUEST__KIND_REMOVE_TRACE:
		traces_remove(client);
		break;
	default:
		client_fail(client, true, "this gputapd does not know that request; is it older?");
	}
}

void requests_interrupt(struct client *client, const Gputap__Request *request)
{
	if (request->kind_case == GPUTAP__REQUEST__KIND_STOP && client->sink)
		client_sink_stop(client->sink);
	else
		client_fail(client, true, "a connection carries one request");
}
