#include "cli/top/data.h"

#include "base/clock.h"
#include "cli/top/reading.h"
#include "metrics/json.h"

static double unix_seconds(const Gputap__Reading *reading)
{
	int64_t ms = reading->unix_ns / NS_PER_MS;
	return (double)ms / 1000;
}

static void put_counters(struct json_object *parent, const char *key,
			 Gputap__LiveCounter *const *counters, size_t count)
{
	struct json_object *by_key = json_put_object(parent, key);
	for (size_t i = 0; i < count; i++) {
		struct json_object *object = json_put_object(by_key, counters[i]->key);
		json_put_number(object, "value", reading_value(counters[i]));
		json_put_text(object, "unit", counters[i]->unit);
		if (counters[i]->gap)
			json_put_text(object, "gap", counters[i]->gap);
	}
}

static void put_gpu(struct json_object *object, const Gputap__LiveGpu *gpu)
{
	json_put_integer(object, "gpu_id", gpu->id);
	json_put_text(object, "name", gpu->name);
	json_put_text(object, "driver", gpu->driver);
	json_put_text(object, "driver_version", gpu->driver_version);
	json_put_text(object, "bus_id", gpu->bus_id);
	json_put_text(object, "uuid", gpu->uuid);
	json_put_number(object, "memory_bytes",
			gpu->has_memory_bytes ? (double)gpu->memory_bytes : NAN);
	json_put_number(object, "resets", gpu->has_resets ? (double)gpu->resets : NAN);
	put_counters(object, "counters", gpu->counters, gpu->n_counters);
}

static void put_row(struct json_object *object, const struct top_row *row)
{
	const Gputap__LiveProcess *process = row->process;
	json_put_integer(object, "pid", process->pid);
	json_put_text(object, "name", process->name);
	json_put_text(object, "user", process->user);
	json_put_text(object, "cgroup", process->cgroup);
	json_put(object, "gpu_id", row->use ? json_integer(row->use->gpu) : NULL);
	put_counters(object, "counters", row->use ? row->use->counters : NULL,
		     row->use ? row->use->n_counters : 0);
	if (!process->frames) {
		json_put(object, "frames", NULL);
		return;
	}
	struct json_object *frames = json_put_object(object, "frames");
	json_put_integer(frames, "count", (int64_t)process->frames->count);
	json_put_integer(frames, "hitches", (int64_t)process->frames->hitches);
	json_put_number(frames, "fps", reading_frame_rate(process));
	json_put_number(frames, "gpu_ms", reading_frame_gpu_ms(process));
}

void top_print_json(const Gputap__Reading *reading, FILE *out)
{
	struct json_object *document = or_exit(json_object_new_object());
	json_put_number(document, "time", unix_seconds(reading));
	json_put_list(document, "gpus");
	for (size_t i = 0; i < reading->n_gpus; i++)
		put_gpu(json_put_row(document, "gpus"), reading->gpus[i]);
	put_counters(document, "system", reading->system, reading->n_system);

	struct array rows = { 0 };
	reading_list_rows(reading, false, &rows);
	json_put_list(document, "processes");
	array_for_each(const struct top_row, row, &rows)
		put_row(json_put_row(document, "processes"), row);
	array_finish(&rows);
	json_print(document, out);
}

/* Whose the next rows of the table are. */
struct csv_subject {
	struct table *table;
	double time;
	const uint32_t *gpu_id;             /* or NULL */
	const Gputap__LiveProcess *process; /* or NULL */
};

static void add_value(const struct csv_subject *subject, const char *key, double value,
		      const char *unit, const char *gap)
{
	struct table *table = subject->table;
	const Gputap__LiveProcess *process = subject->process;
	table_add(table, "%.3f", subject->time);
	table_add(table, subject->gpu_id ? "%u" : "%.0u", subject->gpu_id ? *subject->gpu_id : 0);
	table_add(table, "%.0d", process ? process->pid : 0);
	table_add(table, "%s", process ? process->name : "");
	table_add(table, "%s", process && process->user ? process->user : "");
	table_add(table, "%s", process && process->cgroup ? process->cgroup : "");
	table_add(table, "%s", key);
	if (isnan(value))
		table_add(table, "%s", "");
	else
		table_add(table, "%.15g", value);
	table_add(table, "%s", unit);
	table_add(table, "%s", gap ? gap : "");
}

static void add_counters(const struct csv_subject *subject, Gputap__LiveCounter *const *counters,
			 size_t count)
{
	for (size_t i = 0; i < count; i++)
		add_value(subject, counters[i]->key, reading_value(counters[i]), counters[i]->unit,
			  counters[i]->gap);
}

static void add_process(struct csv_subject subject, const Gputap__LiveProcess *process)
{
	subject.process = process;
	for (size_t i = 0; i < process->n_uses; i++) {
		const Gputap__LiveUse *use = process->uses[i];
		subject.gpu_id = &use->gpu;
		if (use->has_gpu)
			add_counters(&subject, use->counters, use->n_counters);
	}
	subject.gpu_id = NULL;
	if (!process->frames)
		return;
	add_value(&subject, "frames", (double)process->frames->count, "", NULL);
	add_value(&subject, "hitches", (double)process->frames->hitches, "", NULL);
	add_value(&subject, "fps", reading_frame_rate(process), "/s", NULL);
	add_value(&subject, "gpu_ms", reading_frame_gpu_ms(process), "ms", NULL);
}

void top_print_csv(const Gputap__Reading *reading, bool with_titles, FILE *out)
{
	static const struct table_column columns[] = {
		{ "time", true },  { "gpu_id", true },  { "pid", true },  { "process", false },
		{ "user", false }, { "cgroup", false }, { "key", false }, { "value", true },
		{ "unit", false }, { "gap", false },
	};
	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	struct csv_subject subject = { .table = &table, .time = unix_seconds(reading) };
	for (size_t i = 0; i < reading->n_gpus; i++) {
		subject.gpu_id = &reading->gpus[i]->id;
		add_counters(&subject, reading->gpus[i]->counters, reading->gpus[i]->n_counters);
	}
	subject.gpu_id = NULL;
	add_counters(&subject, reading->system, reading->n_system);
	for (size_t i = 0; i < reading->n_processes; i++)
		add_process(subject, reading->processes[i]);
	table_print_csv(&table, with_titles, out);
	table_finish(&table);
}
