#include "daemon/live/table.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "daemon/live/counters.h"
#include "daemon/live/processes.h"
#include "protos/optional.h"
#include "protos/vocabulary.h"

struct live_gpu {
	bool is_known;
	bool sees_resets;
	uint64_t resets;
	struct gpu_identity identity;
	struct array counters; /* struct live_counter * */
};

struct live_table {
	struct consumer consumer;
	int64_t start_ns;
	struct array gpus;   /* struct live_gpu, with its id as the index */
	struct array system; /* struct live_counter * */
	struct live_processes processes;
};

static struct live_table *table_of(struct consumer *consumer)
{
	return (struct live_table *)consumer;
}

static struct live_gpu *get_gpu(struct live_table *table, uint32_t id)
{
	while (array_count(&table->gpus, struct live_gpu) <= id)
		array_add(&table->gpus, sizeof(struct live_gpu));
	return (struct live_gpu *)table->gpus.data + id;
}

static bool wants(const struct counter_choice *choice)
{
	return !counter_is_per_thread(choice->counter);
}

static void begin(struct consumer *consumer, int64_t period_ns)
{
	(void)period_ns;
	table_of(consumer)->start_ns = clock_now_ns();
}

static void add_gpu(struct consumer *consumer, const struct gpu *from, const struct array *choices)
{
	struct live_gpu *gpu = get_gpu(table_of(consumer), from->id);
	gpu->is_known = true;
	gpu->identity = from->identity;
	array_for_each(const struct counter_choice, choice, choices)
		gpu->sees_resets |= choice->source->reports_resets;
}

/* The source's data is a struct live_counter * for each choice. */
static void begin_source(struct consumer *consumer, struct consumer_source *source)
{
	struct live_table *table = table_of(consumer);
	const struct gpu *gpu = source->source->gpu;
	struct array *counters = gpu ? &get_gpu(table, gpu->id)->counters : &table->system;
	struct array own = { 0 };
	array_for_each(const struct counter_choice, choice, &source->choices)
		array_add_pointer(&own, live_counters_get(counters, choice));
	source->data = own.data;
}

static void take_tick(struct consumer *consumer, struct consumer_source *source,
		      const struct consumer_tick *tick)
{
	(void)consumer;
	struct live_counter **counter = source->data;
	const double *value = tick->values;
	array_for_each(const struct counter_choice, choice, &source->choices)
		live_counter_take(*counter++, choice, tick, *value++);
}

static void end_source(struct consumer *consumer, struct consumer_source *source, int64_t time_ns)
{
	(void)consumer, (void)time_ns;
	struct live_counter **counter = source->data;
	array_for_each(const struct counter_choice, choice, &source->choices)
		live_counter_lose(*counter++, choice);
	free(source->data);
}

static void take_row(struct consumer *consumer, struct consumer_row *row)
{
	live_processes_take_row(&table_of(consumer)->processes, row);
}

static void end_row(struct consumer *consumer, struct consumer_row *row, int64_t time_ns,
		    enum row_end end)
{
	(void)time_ns, (void)end;
	live_processes_end_row(&table_of(consumer)->processes, row);
}

static bool take_event(struct consumer *consumer, int64_t time_ns,
		       const struct recording_event *event)
{
	(void)time_ns;
	if (strcmp(event->category, CATEGORY_DEVICE) == 0 && strcmp(event->name, DEVICE_RESET) == 0)
		get_gpu(table_of(consumer), (uint32_t)event->annotations[0].number)->resets++;
	return true;
}

static bool take_frame(struct consumer *consumer, const struct frame *frame)
{
	live_processes_take_frame(&table_of(consumer)->processes, frame);
	return true;
}

static void end_frames(struct consumer *consumer, int64_t time_ns, int32_t pid, bool has_exited)
{
	(void)time_ns, (void)has_exited;
	live_processes_end_frames(&table_of(consumer)->processes, pid);
}

static void destroy(struct consumer *consumer)
{
	struct live_table *table = table_of(consumer);
	array_for_each(struct live_gpu, gpu, &table->gpus)
		live_counters_finish(&gpu->counters);
	array_finish(&table->gpus);
	live_counters_finish(&table->system);
	live_processes_finish(&table->processes);
	free(table);
}

struct consumer *live_table_create(void)
{
	static const struct consumer_ops ops = {
		.wants = wants,
		.begin = begin,
		.add_gpu = add_gpu,
		.begin_source = begin_source,
		.take_tick = take_tick,
		.end_source = end_source,
		.take_row = take_row,
		.end_row = end_row,
		.take_event = take_event,
		.take_frame = take_frame,
		.end_frames = end_frames,
		.destroy = destroy,
	};
	struct live_table *table = xcalloc(1, sizeof(*table));
	table->consumer = (struct consumer){ .ops = &ops, .path = "", .error = "" };
	return &table->consumer;
}

void live_table_choose_errors(struct counter_selection *selection)
{
	static const char *const patterns[] = { "*ECC errors", "*remapp*", "last_xid", "xid_errors",
						"gpu_hang_report" };
	for (size_t i = 0; i < ARRAY_LEN(patterns); i++)
		selection_add_pattern(selection, patterns[i]);
	/* Adreno tells of resets only to those who hold some of its hardware counters. */
	selection->needs_resets = !selection->settings->spares_hardware;
}

static Gputap__LiveGpu *read_gpu(struct live_gpu *from, uint32_t id, struct pool *pool)
{
	struct gpu_identity *identity = &from->identity;
	Gputap__LiveGpu *gpu = pool_alloc(pool, 1, sizeof(*gpu));
	gputap__live_gpu__init(gpu);
	gpu->id = id;
	gpu->name = identity->name;
	gpu->driver = identity->driver;
	gpu->bus_id = identity->bus_id;
	gpu->uuid = identity->uuid[0] ? identity->uuid : NULL;
	gpu->driver_version = identity->driver_version[0] ? identity->driver_version : NULL;
	if (identity->memory_bytes)
		SET_OPTIONAL(gpu, memory_bytes, identity->memory_bytes);
	if (from->sees_resets)
		SET_OPTIONAL(gpu, resets, from->resets);
	gpu->counters = live_counters_describe(&from->counters, pool, &gpu->n_counters);
	return gpu;
}

Gputap__Reading *live_table_read(struct consumer *consumer, struct pool *pool)
{
	struct live_table *table = table_of(consumer);
	Gputap__Reading *reading = pool_alloc(pool, 1, sizeof(*reading));
	gputap__reading__init(reading);
	reading->elapsed_ns = clock_now_ns() - table->start_ns;
	reading->unix_ns = clock_read_ns(CLOCK_REALTIME);

	struct array gpus = { 0 };
	uint32_t id = 0;
	array_for_each(struct live_gpu, gpu, &table->gpus) {
		if (gpu->is_known)
			array_add_pointer(&gpus, read_gpu(gpu, id, pool));
		id++;
	}
	reading->gpus = pool_adopt_pointers(pool, &gpus, &reading->n_gpus);
	reading->system = live_counters_describe(&table->system, pool, &reading->n_system);
	live_processes_read(&table->processes, reading, pool);
	return reading;
}
