#include "daemon/perfetto/instance.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "daemon/perfetto/data_source.h"
#include "daemon/perfetto/traced_consumer.h"
#include "protos/message.h"
#include "protos/optional.h"
#include "protos/vocabulary.h"

void instance_notify(struct port *port, enum method method, uint64_t id)
{
	Perfetto__InstanceNotice notice = PERFETTO__INSTANCE_NOTICE__INIT;
	SET_OPTIONAL(&notice, instance_id, id);
	port_tell(port, method, &notice.base);
}

/* The protocol has no way to refuse, and whoever asked may never see our log. */
static void report(struct traced_instance *instance, struct problem *problem)
{
	text_make_utf8(problem->text);
	log_error("a trace of Perfetto's lacks counters: %s", problem->text);
	int64_t now_ns = clock_now_ns();
	uint64_t track = (uint64_t)now_ns;
	struct recording_event event = {
		CATEGORY_OBSTACLE,
		"gpu_counter_config",
		{ TEXT_NOTE("reason", problem->text),
		  TEXT_NOTE("fix", "see `gputap list` and `gputap doctor`") },
	};
	packets_add_track(&instance->writer.queue, track, 0, "gputap problems");
	packets_add_instant(&instance->writer.queue, now_ns, track, &event);
	buffer_send(instance->buffer);
}

static void on_finished(void *data, const struct recording *recording)
{
	(void)recording;
	struct traced_instance *instance = data;
	instance->recording = NULL;
	if (instance->is_stopping)
		instance_stop(instance);
}

static void start_recording(struct traced_instance *instance, const Gputap__Settings *settings)
{
	struct problem problem;
	struct recording *recording = engine_prepare(instance->engine, settings, &problem);
	if (!recording) {
		report(instance, &problem);
		return;
	}
	instance->recording = recording;
	recording->finished = on_finished;
	recording->finished_data = instance;
	engine_start(instance->engine, recording, RECORDING_PERFETTO,
		     traced_consumer_create(instance->buffer, &instance->writer));
}

static void on_inventory_ready(void *data)
{
	struct traced_instance *instance = data;
	struct inventory *inventory = instance->engine->inventory;
	struct problem problem;
	Gputap__Settings *settings = data_source_read_config(inventory, instance->config, &problem);
	if (problem.text[0])
		report(instance, &problem);
	if (settings)
		start_recording(instance, settings);
	message_destroy(settings);
	inventory_release(inventory, &instance->hold);
	instance_notify(instance->buffer->port, METHOD_STARTED, instance->id);
}

void instance_start(struct engine *engine, struct traced_buffer *buffer, struct array *list,
		    const Perfetto__Command__Start *order)
{
	struct traced_instance *instance = xcalloc(1, sizeof(*instance));
	*instance = (struct traced_instance){
		.id = order->instance_id,
		.engine = engine,
		.buffer = buffer,
		.list = list,
		.config = message_copy(&order->config->base),
		.hold = { on_inventory_ready, instance },
	};
	array_add_pointer(list, instance);
	buffer_add_writer(buffer, &instance->writer, order->config->target_buffer);
	inventory_hold(engine->inventory, &instance->hold);
}

void instance_stop(struct traced_instance *instance)
{
	instance->is_stopping = true;
	if (instance->recording) {
		engine_stop(instance->engine, instance->recording);
	} else {
		instance_notify(instance->buffer->port, METHOD_STOPPED, instance->id);
		instance_destroy(instance);
	}
}

void instance_destroy(struct traced_instance *instance)
{
	struct recording *recording = instance->recording;
	if (recording) {
		recording->finished = NULL;
		traced_consumer_abandon(recording->consumer);
		engine_stop(instance->engine, recording);
	}
	inventory_release(instance->engine->inventory, &instance->hold);
	buffer_remove_writer(instance->buffer, &instance->writer);
	array_remove_pointer(instance->list, instance);
	message_destroy(instance->config);
	free(instance);
}
