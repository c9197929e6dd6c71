#include "daemon/control/status.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/control/describe.h"
#include "daemon/control/disk_request.h"
#include "daemon/sinks/history_sink.h"
#include "protos/message.h"

/* The result has a bool for each recording, which is set if its file is gone. */
static int find_missing_files(struct disk_request *request)
{
	const Gputap__Reply *reply = request->message;
	trace_dir_restore(request->dir);
	for (size_t i = 0; i < reply->n_recordings; i++) {
		const char *path = reply->recordings[i]->path;
		bool is_missing = path && trace_dir_look_up(request->dir, strrchr(path, '/') + 1,
							    &(struct trace_file){ 0 }) < 0;
		array_append(&request->result, &is_missing, sizeof(is_missing));
	}
	return 0;
}

/* Whether the client has asked for the file itself, so that its loss is a failure. */
static bool needs_file(const struct control_client *client)
{
	Gputap__Request__KindCase kind = client->request->kind_case;
	return kind == GPUTAP__REQUEST__KIND_TRIGGER ||
	       (kind == GPUTAP__REQUEST__KIND_STOP &&
		strcmp(client->reply->recordings[0]->kind, "watch") != 0);
}

static void send_unchecked(struct control_client *client)
{
	client_finish(client, client->reply);
}

static void send_checked(struct disk_request *request, struct control_client *client)
{
	const bool *is_missing = request->result.data;
	for (size_t i = 0; i < client->reply->n_recordings; i++) {
		Gputap__Recording *recording = client->reply->recordings[i];
		if (!is_missing[i])
			continue;
		if (needs_file(client) && !recording->error)
			recording->error = xasprintf("%s has been removed", recording->path);
		free(recording->path);
		recording->path = NULL;
	}
	client_finish(client, client->reply);
}

static void send_recordings(struct control_client *client, Gputap__Recording **list, size_t count)
{
	static const struct disk_task task = { find_missing_files, send_checked, send_unchecked };
	Gputap__Reply reply = GPUTAP__REPLY__INIT;
	reply.recordings = list;
	reply.n_recordings = count;
	bool names_file = false;
	for (size_t i = 0; i < count; i++)
		names_file |= list[i]->path != NULL;
	if (names_file) {
		client->reply = message_copy(&reply.base);
		disk_request_start(client, &task, &reply.base);
	} else {
		client_finish(client, &reply);
	}
}

static Gputap__Recording *add_description(struct pool *pool, struct array *list,
					  const struct recording *recording)
{
	Gputap__Recording *description = pool_alloc(pool, 1, sizeof(*description));
	*description = describe_recording(recording, false);
	array_add_pointer(list, description);
	return description;
}

static void add_waiting(struct pool *pool, const struct service *service,
			struct recording *recording, Gputap__Recording *description)
{
	struct array problems = { 0 }, texts = { 0 };
	service_find_waiting(service, recording, &problems);
	array_for_each(const struct problem, problem, &problems) {
		char *text = pool_alloc(pool, 1, sizeof(problem->text));
		array_add_pointer(&texts, memcpy(text, problem->text, sizeof(problem->text)));
	}
	description->waiting = pool_adopt_pointers(pool, &texts, &description->n_waiting);
	array_finish(&problems);
}

static void send_and_free(struct control_client *client, struct pool *pool, struct array *list)
{
	send_recordings(client, list->data, array_count(list, void *));
	array_finish(list);
	pool_finish(pool);
}

void status_send_all(struct control_client *client)
{
	const struct service *service = client->service;
	bool is_status = client->request->kind_case == GPUTAP__REQUEST__KIND_STATUS;
	struct pool pool = { 0 };
	struct array list = { 0 };
	if (is_status)
		array_append(&list, service->finished.data, service->finished.size);
	array_for_each(struct recording *, recording, &service->engine->recordings) {
		if (is_status ||
		    ((*recording)->state == RECORDING_RUNS && (*recording)->kind != RECORDING_LIVE))
			add_waiting(&pool, service, *recording,
				    add_description(&pool, &list, *recording));
	}
	send_and_free(client, &pool, &list);
}

void status_send_finished(struct control_client *client, uint32_t id)
{
	array_for_each(Gputap__Recording *, finished, &client->service->finished) {
		if ((*finished)->id == id) {
			send_recordings(client, finished, 1);
			return;
		}
	}
	client_fail(client, false, "there is no background recording %u", id);
}

static void on_history_saved(struct disk_request *request, struct control_client *client)
{
	(void)request;
	struct pool pool = { 0 };
	struct array list = { 0 };
	array_for_each(struct flight_recorder, recorder, &client->service->flight_recorders) {
		if (recorder->recording->state != RECORDING_RUNS)
			continue;
		const struct incident_outcome *saved =
			history_sink_daemon_incident(recorder->history);
		Gputap__Recording *description = add_description(&pool, &list, recorder->recording);
		description->path = saved->path[0] ? (char *)saved->path : NULL;
		description->error = saved->error[0] ? (char *)saved->error : NULL;
	}
	send_and_free(client, &pool, &list);
}

void status_send_triggered(struct control_client *client)
{
	static const struct disk_task task = { .answer = on_history_saved };
	disk_request_start(client, &task, NULL);
}
