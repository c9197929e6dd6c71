#include "daemon/control/service.h"

#include "base/log.h"
#include "daemon/control/describe.h"
#include "daemon/recording/settings.h"
#include "daemon/sinks/history_sink.h"
#include "daemon/sinks/trace_consumer.h"
#include "protos/message.h"

#define MAX_FINISHED 8

void service_finish(struct service *service)
{
	array_for_each(Gputap__Recording *, finished, &service->finished)
		message_destroy(*finished);
	array_finish(&service->finished);
	array_finish(&service->flight_recorders);
}

static void on_finished(void *data, const struct recording *recording)
{
	struct service *service = data;
	if (recording->failure.text[0])
		log_error("recording %u has ended: %s", recording->id, recording->failure.text);
	array_for_each(struct flight_recorder, recorder, &service->flight_recorders) {
		if (recorder->recording == recording)
			array_remove(&service->flight_recorders, recorder, sizeof(*recorder));
	}

	Gputap__Recording description = describe_recording(recording, true);
	array_add_pointer(&service->finished, message_copy(&description.base));
	if (array_count(&service->finished, void *) > MAX_FINISHED) {
		void *oldest = *(void **)service->finished.data;
		array_remove_pointer(&service->finished, oldest);
		message_destroy(oldest);
	}
	service->on_finished(service->data, recording->id);
}

static void start(struct service *service, struct recording *recording, enum recording_kind kind,
		  struct sink *sink)
{
	recording->finished = on_finished;
	recording->finished_data = service;
	engine_start(service->engine, recording, kind, trace_consumer_create(sink));
}

void service_start_recording(struct service *service, struct recording *recording,
			     struct sink *file)
{
	start(service, recording, RECORDING_BACKGROUND, file);
	service->unstopped_id = recording->id;
}

void service_start_flight_recorder(struct service *service, struct recording *recording)
{
	struct flight_recorder recorder = {
		recording,
		history_sink_create(service->traces, recording->settings->watch,
				    rules_need_frames(&recording->rules)),
	};
	array_append(&service->flight_recorders, &recorder, sizeof(recorder));
	start(service, recording, RECORDING_WATCH, recorder.history);

	struct array problems = { 0 };
	service_find_waiting(service, recording, &problems);
	array_for_each(const struct problem, problem, &problems)
		log_error("flight recorder %u waits: %s", recording->id, problem->text);
	array_finish(&problems);
}

void service_find_waiting(const struct service *service, struct recording *recording,
			  struct array *problems)
{
	const struct engine *engine = service->engine;
	if (recording->kind != RECORDING_WATCH || recording->state != RECORDING_RUNS)
		return;
	settings_find_missing(&recording->selection, &recording->rules, recording->frames > 0,
			      problems);
	const char *awaited = engine->frames ? frame_server_awaited_name(engine->frames) : NULL;
	array_for_each(const struct watch_rule, rule, &recording->rules.list) {
		const char *lack = engine_lacks_frames(engine, rule);
		if (!lack && !(awaited && rule_needs_frames(rule)))
			continue;
		struct problem *problem = array_add(problems, sizeof(*problem));
		if (awaited)
			problem_set(
				problem, false,
				"the rule \"%s\" misses apps' frames until another process lets "
				"go of %s",
				rule->text, awaited);
		else
			problem_set(
				problem, false,
				"the rule \"%s\" cannot fire, as no frames reach the daemon: %s",
				rule->text, lack);
	}
}

const char *service_frames_socket(const struct service *service)
{
	const struct engine *engine = service->engine;
	if (!engine->frames)
		return NULL;
	bool has_usual_name =
		service->frames_socket[0] && !frame_server_awaited_name(engine->frames);
	return has_usual_name ? service->frames_socket : engine->frames_socket;
}
