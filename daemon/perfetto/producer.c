#include "daemon/perfetto/producer.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/version.h"
#include "daemon/perfetto/connector.h"
#include "daemon/perfetto/data_source.h"
#include "daemon/perfetto/instance.h"
#include "daemon/perfetto/traced_consumer.h"
#include "protos/message.h"
#include "protos/optional.h"

#define PAGE_HINT_BYTES 4096
#define BUFFER_HINT_BYTES (512 * 1024)
#define RECONNECT_NS NS_PER_S

/* Well past MAX_RECORDINGS, which is the limit that a trace is told about. */
#define MAX_INSTANCES 256

struct producer {
	struct engine *engine;
	const char *name;
	struct traced_connector *connector;

	/* These last as long as a connection. */
	struct traced_buffer buffer; /* with the port, which is NULL between connections */
	struct array instances;      /* struct traced_instance * */
	struct inventory_hold hold;
	bool is_registered;
};

static void on_inventory_ready(void *data)
{
	struct producer *producer = data;
	struct pool pool = { 0 };
	Perfetto__Registration registration = PERFETTO__REGISTRATION__INIT;
	registration.data_source =
		data_source_describe(&pool, producer->engine->inventory, producer->name);
	port_tell(producer->buffer.port, producer->is_registered ? METHOD_UPDATE : METHOD_REGISTER,
		  &registration.base);
	if (!producer->is_registered)
		log_info("offering %zu counters to traced as %s",
			 registration.data_source->gpu_counter_descriptor->n_specs, producer->name);
	producer->is_registered = true;
	pool_finish(&pool);
	inventory_release(producer->engine->inventory, &producer->hold);
	producer->hold.ready = NULL;
}

/* An idle daemon does not look for GPUs, so this is done on connecting and with each trace. */
static void offer_counters(struct producer *producer)
{
	if (producer->hold.ready)
		return;
	producer->hold = (struct inventory_hold){ on_inventory_ready, producer };
	inventory_hold(producer->engine->inventory, &producer->hold);
}

static void on_port_ready(void *data)
{
	struct producer *producer = data;
	Perfetto__Greeting greeting = PERFETTO__GREETING__INIT;
	greeting.producer_name = "gputapd";
	greeting.sdk_version = "gputap " GPUTAP_VERSION;
	SET_OPTIONAL(&greeting, page_size_hint_bytes, PAGE_HINT_BYTES);
	SET_OPTIONAL(&greeting, buffer_size_hint_bytes, BUFFER_HINT_BYTES);
	/* No chunk is ever left half written for traced to fetch. */
	SET_OPTIONAL(&greeting, scraping, PERFETTO__GREETING__SCRAPING__DISABLED);
	port_ask(producer->buffer.port, METHOD_INITIALIZE, &greeting.base);
	port_ask(producer->buffer.port, METHOD_GET_COMMANDS, NULL);
	offer_counters(producer);
}

static struct traced_instance *find_instance(const struct producer *producer, uint64_t id)
{
	array_for_each(struct traced_instance *, instance, &producer->instances) {
		if ((*instance)->id == id)
			return *instance;
	}
	return NULL;
}

static struct recording *find_recording(const struct producer *producer, uint64_t id)
{
	const struct traced_instance *instance = find_instance(producer, id);
	return instance ? instance->recording : NULL;
}

static bool start(struct producer *producer, const Perfetto__Command__Start *order,
		  struct problem *problem)
{
	if (!order->config || !producer->buffer.pages ||
	    find_instance(producer, order->instance_id))
		return problem_set(
			problem, false,
			"it started a trace twice, or without a config or shared memory");
	if (array_count(&producer->instances, struct traced_instance *) == MAX_INSTANCES)
		return problem_set(problem, false, "it started too many traces");
	instance_start(producer->engine, &producer->buffer, &producer->instances, order);
	offer_counters(producer);
	return true;
}

/* A trace that waits for a trigger is set up, and may be stopped without having started. */
static void stop(struct producer *producer, uint64_t id)
{
	struct traced_instance *instance = find_instance(producer, id);
	if (instance)
		instance_stop(instance);
	else
		instance_notify(producer->buffer.port, METHOD_STOPPED, id);
}

static void flush(struct producer *producer, const Perfetto__Command__Instances *order)
{
	engine_flush(producer->engine);
	for (size_t i = 0; i < order->n_instance_ids; i++) {
		struct recording *recording = find_recording(producer, order->instance_ids[i]);
		if (recording)
			traced_consumer_write_ticks(recording->consumer);
	}
	producer->buffer.flush_id = order->flush_id;
	buffer_send(&producer->buffer);
}

static void restate(struct producer *producer, const Perfetto__Command__Instances *order)
{
	for (size_t i = 0; i < order->n_instance_ids; i++) {
		struct recording *recording = find_recording(producer, order->instance_ids[i]);
		if (recording)
			traced_consumer_restate(recording->consumer);
	}
	buffer_send(&producer->buffer);
}

/* Setting up a trace needs nothing of us: the GPU is left alone until the trace starts. */
static bool obey(struct producer *producer, const Perfetto__Command *command,
		 struct problem *problem)
{
	struct traced_buffer *buffer = &producer->buffer;
	if (command->set_up_buffer)
		return buffer_map(buffer, port_take_fd(buffer->port),
				  command->set_up_buffer->page_size_kb, problem);
	if (command->start)
		return start(producer, command->start, problem);
	if (command->stop)
		stop(producer, command->stop->instance_id);
	else if (command->flush)
		flush(producer, command->flush);
	else if (command->clear_incremental_state)
		restate(producer, command->clear_incremental_state);
	return true;
}

static bool on_reply(void *data, enum method method, ProtobufCBinaryData result,
		     struct problem *problem)
{
	struct producer *producer = data;
	if (method == METHOD_COMMIT)
		buffer_send(&producer->buffer);
	if (method != METHOD_GET_COMMANDS)
		return true;
	Perfetto__Command *command =
		message_unpack(&perfetto__command__descriptor, result.data, result.len);
	bool is_obeyed = command ? obey(producer, command, problem)
				 : problem_set(problem, false, "it sent a damaged command");
	message_destroy(command);
	return is_obeyed;
}

static void disconnect(struct producer *producer)
{
	while (producer->instances.size)
		instance_destroy(*(struct traced_instance **)producer->instances.data);
	array_finish(&producer->instances);
	inventory_release(producer->engine->inventory, &producer->hold);
	producer->hold.ready = NULL;
	producer->is_registered = false;
	port_destroy(producer->buffer.port);
	buffer_finish(&producer->buffer);
}

static void on_port_closed(void *data, const char *reason)
{
	struct producer *producer = data;
	log_info("lost traced: %s", reason);
	disconnect(producer);
	connector_search(producer->connector, RECONNECT_NS);
}

static void on_found(void *data, int fd, const char *socket_name)
{
	static const struct port_listener listener = {
		.ready = on_port_ready,
		.reply = on_reply,
		.closed = on_port_closed,
	};
	struct producer *producer = data;
	log_debug("found traced at %s", socket_name);
	producer->buffer.port = port_create(producer->engine->loop, fd, &listener, producer);
	if (!producer->buffer.port)
		on_port_closed(producer, "its socket cannot be watched");
}

struct producer *producer_create(struct engine *engine, const char *data_source_name)
{
	struct producer *producer = xcalloc(1, sizeof(*producer));
	producer->engine = engine;
	producer->name = data_source_name;
	producer->connector = connector_create(engine->loop, on_found, producer);
	connector_search(producer->connector, 0);
	return producer;
}

void producer_destroy(struct producer *producer)
{
	if (!producer)
		return;
	disconnect(producer);
	connector_destroy(producer->connector);
	free(producer);
}
