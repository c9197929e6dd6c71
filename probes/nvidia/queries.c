#include "probes/nvidia/queries.h"

#include <math.h>
#include <stdlib.h>

#include "probes/offer.h"

struct query_source {
	const struct query_table *table;
	uint32_t instance_id;
	struct nvml nvml;
	struct nvml_device *device; /* the GPU or its instance */
};

static enum nvml_status run_query(const struct query *query, struct query_call *call)
{
	call->argument = query->argument;
	for (size_t i = 0; i < QUERY_MAX_VALUES; i++)
		call->values[i] = NAN;
	enum nvml_status status = query->read(call);
	return status == NVML_SUCCESS && isnan(call->values[0]) ? NVML_NO_DATA : status;
}

static struct nvml_device *find_device(const struct nvml *nvml, uint32_t instance_id)
{
	if (instance_id == NVML_WHOLE_GPU)
		return nvml->device;
	struct nvml_instance instances[NVML_MAX_INSTANCES];
	size_t count = nvml_list_instances(nvml, instances);
	for (size_t i = 0; i < count; i++) {
		if (instances[i].id == instance_id)
			return instances[i].device;
	}
	return NULL;
}

static int open_queries(struct source *source, const struct source_request *request)
{
	(void)request;
	struct query_source *self = source->data;
	enum nvml_status status = nvml_open(&self->nvml, source->gpu);
	if (status != NVML_SUCCESS)
		return nvml_result(source, status);
	self->device = find_device(&self->nvml, self->instance_id);
	if (self->device)
		return 0;
	nvml_close(&self->nvml);
	return nvml_result(source, NVML_NOT_FOUND);
}

/* An input's tag is its place among the table's values, so those of one query come together. */
static int read_queries(struct source *source, const struct source_request *request,
			struct sample *sample)
{
	struct query_source *self = source->data;
	struct query_call call = { .nvml = &self->nvml, .device = self->device };
	const struct query *previous = NULL;
	enum nvml_status status = NVML_SUCCESS;
	bool answers = false;

	for (size_t i = 0; i < request->count; i++) {
		const struct query *query =
			&self->table->queries[request->tags[i] / QUERY_MAX_VALUES];
		if (query != previous)
			status = run_query(query, &call);
		previous = query;
		if (nvml_is_fatal(status))
			return nvml_result(source, status);
		answers |= status == NVML_SUCCESS || status == NVML_NO_DATA;
		if (status == NVML_SUCCESS)
			sample->values[request->inputs[i]].level =
				call.values[request->tags[i] % QUERY_MAX_VALUES];
		else
			sample->gap_reason = nvml_explain(status);
	}
	return answers ? 0 : nvml_result(source, status);
}

static void close_queries(struct source *source)
{
	nvml_close(&((struct query_source *)source->data)->nvml);
}

static void destroy_queries(struct source *source)
{
	nvml_close_lingering();
	free(source->data);
}

static const struct source_ops query_ops = {
	.open = open_queries,
	.read = read_queries,
	.close = close_queries,
	.destroy = destroy_queries,
};

/* A query that fails for a reason that may pass is kept, and its gaps say why. */
static bool is_available(struct source *source, const struct query *query, struct query_call *call)
{
	if (query->flags & QUERY_UNTRIED)
		return true;
	if (!call->nvml)
		return query->flags & QUERY_UNIVERSAL;

	enum nvml_status status = run_query(query, call);
	if (status == NVML_NO_PERMISSION) {
		char what[64];
		format_into(what, sizeof(what), "No %s", query->label);
		offer_blame_input(source, query->inputs[0],
				  nvml_add_obstacle(source->gpu, source->name, what, status));
		return false;
	}
	if (status == NVML_SUCCESS ||
	    ((query->flags & QUERY_UNIVERSAL) && !nvml_is_unsupported(status)))
		return true;
	offer_explain_input(source, query->inputs[0], nvml_explain(status));
	return false;
}

void query_source_add(struct gpu *gpu, const struct nvml *nvml,
		      const struct nvml_instance *instance, const struct query_table *table)
{
	struct query_source *self = xcalloc(1, sizeof(*self));
	self->table = table;
	self->instance_id = instance ? instance->id : NVML_WHOLE_GPU;
	struct source *source = source_create(gpu, table->source_name, &query_ops, self);
	source->power = SOURCE_AWAKE_WHILE_OPEN;
	source->min_period_ns = table->period_ns;
	source->is_slow = true;

	struct query_call call = { .nvml = nvml };
	if (nvml)
		call.device = instance ? instance->device : nvml->device;
	for (uint32_t index = 0; index < table->query_count; index++) {
		const struct query *query = &table->queries[index];
		if (!is_available(source, query, &call))
			continue;
		for (uint32_t i = 0; i < QUERY_MAX_VALUES && query->inputs[i]; i++) {
			struct source_input input = {
				.kind = INPUT_LEVEL,
				.tag = index * QUERY_MAX_VALUES + i,
				.signals_work = i == 0 && (query->flags & QUERY_SIGNALS_WORK),
			};
			source_add_input(source, query->inputs[i], input);
		}
	}

	nvml_add_counters(source, instance, table->counters, table->counter_count);
	offer_source(source);
}
