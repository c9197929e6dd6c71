#include "daemon/control/service.h"

#include "base/log.h"
#include "daemon/control/describe.h"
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
}
