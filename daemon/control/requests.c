#include "daemon/control/requests.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "daemon/background_close.h"
#include "daemon/control/client_sink.h"
#include "daemon/control/describe.h"
#include "daemon/control/disk_request.h"
#include "daemon/control/live_stream.h"
#include "daemon/control/start.h"
#include "daemon/control/status.h"
#include "daemon/control/traces.h"
#include "protos/message.h"
#include "protos/vocabulary.h"

#define MAX_MARK_BYTES 200

static void send_inventory(struct control_client *client)
{
	struct pool pool = { 0 };
	Gputap__Reply reply = GPUTAP__REPLY__INIT;
	reply.inventory = describe_inventory(&pool, client->service->engine, NULL);
	client_finish(client, &reply);
	pool_finish(&pool);
}

static void on_inventory_ready(void *data)
{
	struct control_client *client = data;
	if (client->request->kind_case == GPUTAP__REQUEST__KIND_LIST)
		send_inventory(client);
	else if (!client->is_done)
		start_recording(client);
	/* A client whose file is still being created keeps the GPUs attached until it goes. */
	if (!client->file)
		inventory_release(client->service->engine->inventory, &client->hold);
}

static bool is_tracing(const struct recording *recording)
{
	return recording->state == RECORDING_RUNS && recording->kind != RECORDING_LIVE;
}

static bool is_watching(const struct recording *recording)
{
	return is_tracing(recording) && recording->kind == RECORDING_WATCH;
}

static bool is_in_background(const struct recording *recording)
{
	return recording->kind == RECORDING_BACKGROUND || recording->kind == RECORDING_WATCH;
}

/*
 * What a `stop` without an id means: the only background recording, or else the latest, if it has
 * ended by itself. A flight recorder is meant to stay on, so it is never that. 0 after a refusal.
 */
static uint32_t implied_id(struct control_client *client)
{
	uint32_t id = 0;
	array_for_each(struct recording *, recording, &client->service->engine->recordings) {
		if ((*recording)->kind != RECORDING_BACKGROUND)
			continue;
		if (id) {
			client_fail(
				client, true,
				"several recordings are running; give an id from `gputap status`");
			return 0;
		}
		id = (*recording)->id;
	}
	id = id ? id : client->service->unstopped_id;
	if (!id)
		client_fail(client, false,
			    "no background recording is running; a flight recorder is "
			    "stopped by its id from `gputap status`");
	return id;
}

static void stop(struct control_client *client, uint32_t id)
{
	struct service *service = client->service;
	if (!id && !(id = implied_id(client)))
		return;
	if (id == service->unstopped_id)
		service->unstopped_id = 0;
	array_for_each(struct recording *, recording, &service->engine->recordings) {
		if ((*recording)->id == id && is_in_background(*recording)) {
			client->awaited_id = id;
			engine_stop(service->engine, *recording);
			return;
		}
	}
	status_send_finished(client, id);
}

static void add_point(struct control_client *client, char *name, bool is_trigger)
{
	struct engine *engine = client->service->engine;
	if (strlen(name) > MAX_MARK_BYTES) {
		client_fail(client, true, "the name is longer than %d bytes", MAX_MARK_BYTES);
		return;
	}
	text_make_utf8(name);

	bool (*test)(const struct recording *) = is_trigger ? is_watching : is_tracing;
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
		status_send_triggered(client);
	} else {
		status_send_all(client);
	}
}

static void begin(struct control_client *client)
{
	const Gputap__Request *request = client->request;
	if (client->may_only_mark && request->kind_case != GPUTAP__REQUEST__KIND_MARK) {
		client_fail(client, false,
			    "this socket is a recording's own, and takes only marks");
		return;
	}
	switch (request->kind_case) {
	case GPUTAP__REQUEST__KIND_LIST:
	case GPUTAP__REQUEST__KIND_RECORD:
	case GPUTAP__REQUEST__KIND_START:
	case GPUTAP__REQUEST__KIND_LIVE:
		/* A thread that hung when the last recording ended may have let go of its GPU. */
		sampler_drain(&client->service->engine->sampler);
		client->hold = (struct inventory_hold){ on_inventory_ready, client };
		inventory_hold(client->service->engine->inventory, &client->hold);
		break;
	case GPUTAP__REQUEST__KIND_STOP:
		stop(client, request->stop);
		break;
	case GPUTAP__REQUEST__KIND_STATUS:
		status_send_all(client);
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

static void interrupt(struct control_client *client, const Gputap__Request *request)
{
	if (client->sink)
		client_sink_end_command(client->sink, request->command_end);
	if (request->kind_case == GPUTAP__REQUEST__KIND_PING)
		client_send(client, &(Gputap__Reply)GPUTAP__REPLY__INIT);
	else if (request->kind_case == GPUTAP__REQUEST__KIND_STOP && client->sink)
		client_sink_stop(client->sink);
	else
		client_fail(client, true, "a connection carries one request");
}

static void end(struct control_client *client)
{
	if (client->sink)
		client_sink_abandon(client->sink);
	live_stream_abandon(client->live);
	inventory_release(client->service->engine->inventory, &client->hold);
	watch_destroy(client->delay);
	disk_request_abandon(client->disk_request);
	message_destroy(client->reply);
	if (client->file)
		client->file->ops->destroy(client->file);
	close_in_background(client->file_fd);
}

const struct client_handler requests_handler = { begin, interrupt, traces_fetch, end };

void requests_note_finished(struct control_client *client, uint32_t id)
{
	if (client->awaited_id == id)
		status_send_finished(client, id);
}
