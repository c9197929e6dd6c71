#include "daemon/prometheus/text.h"

#include <stdlib.h>
#include <string.h>

#include "base/role.h"
#include "daemon/prometheus/series.h"

/* How a counter's unit becomes one of Prometheus's base units. */
struct base_unit {
	const char *unit; /* as Perfetto prints it */
	double scale;
	const char *suffix;
	const char *total_suffix; /* for the value added up over time, if that is of use */
};

static const struct base_unit base_units[] = {
	{ "%", 0.01, "_ratio", "_seconds_total" },
	{ "B", 1, "_bytes", NULL },
	{ "B/s", 1, "_bytes_per_second", "_bytes_total" },
	{ "C", 1, "_celsius", NULL },
	{ "Hz", 1, "_hertz", NULL },
	{ "J", 1, "_joules", NULL },
	{ "V", 1, "_volts", NULL },
	{ "W", 1, "_watts", NULL },
	{ "us", 1e-6, "_seconds", NULL },
	{ "/min", 1, "_rpm", NULL },
};

static struct base_unit base_unit_of(const char *unit)
{
	for (size_t i = 0; i < ARRAY_LEN(base_units); i++) {
		if (strcmp(base_units[i].unit, unit) == 0)
			return base_units[i];
	}
	const char *divisor = strchr(unit, '/');
	if (divisor && strcmp(divisor, "/s") == 0)
		return (struct base_unit){ unit, 1, "_per_second", "_total" };
	return (struct base_unit){ unit, 1, "", NULL };
}

/* `scope` starts the names. */
static void add_counter(struct array *list, const char *scope, const struct array *labels,
			const Gputap__LiveCounter *counter)
{
	struct base_unit base = base_unit_of(counter->unit);
	struct counter_key key = counter_key_of_name(counter->name);
	char name[2 * sizeof(key.text)];
	format_into(name, sizeof(name), "%s%s%s%s", scope, key.text, base.suffix,
		    counter->is_cumulative ? "_total" : "");
	/* The descriptions of percentages speak of 100, which is 1 here. */
	bool is_described = counter->description && base.scale == 1;
	if (counter->has_value)
		prometheus_add(list, name, labels, counter->value * base.scale, "%s%s",
			       is_described ? counter->description : counter->name,
			       is_described ? "" : ", at the latest sample.");
	if (counter->known_seconds <= 0)
		return;

	if (base.total_suffix) {
		format_into(name, sizeof(name), "%s%s%s", scope, key.text, base.total_suffix);
		prometheus_add(list, name, labels, counter->integral * base.scale,
			       "%s, added up over time. Its rate is the mean.", counter->name);
	}
	enum role role = scope[0] ? ROLE_NONE : role_of_key(key.text);
	if (role == ROLE_POWER)
		prometheus_add(list, "energy_joules_total", labels, counter->integral,
			       "GPU power, added up over time.");
	if (role == ROLE_BUSY)
		prometheus_add(list, "busy_measured_seconds_total", labels, counter->known_seconds,
			       "The time for which it is known how busy the GPU was.");
}

static void add_number_label(struct array *labels, const char *name, long long number)
{
	char text[24];
	format_into(text, sizeof(text), "%lld", number);
	labels_add(labels, name, text);
}

static void add_gpu(struct array *list, const Gputap__LiveGpu *gpu)
{
	struct array labels = { 0 };
	add_number_label(&labels, "gpu", gpu->id);
	for (size_t i = 0; i < gpu->n_counters; i++)
		add_counter(list, "", &labels, gpu->counters[i]);
	if (gpu->has_memory_bytes)
		prometheus_add(list, "memory_capacity_bytes", &labels, (double)gpu->memory_bytes,
			       "The GPU's total memory.");
	if (gpu->has_resets)
		prometheus_add(
			list, "resets_total", &labels, (double)gpu->resets,
			"Times that the driver has reported the GPU as reset, hung or lost.");

	labels_add(&labels, "name", gpu->name);
	labels_add(&labels, "driver", gpu->driver);
	labels_add(&labels, "driver_version", gpu->driver_version);
	labels_add(&labels, "bus_id", gpu->bus_id);
	labels_add(&labels, "uuid", gpu->uuid);
	prometheus_add(list, "gpu_info", &labels, 1, "Always 1. The labels say which GPU this is.");
	array_finish(&labels);
}

static void add_frames(struct array *list, const struct array *labels,
		       const Gputap__LiveFrames *frames)
{
	prometheus_add(list, "process_frames_total", labels, (double)frames->count,
		       "Frames that the process has drawn.");
	prometheus_add(list, "process_hitches_total", labels, (double)frames->hitches,
		       "The process's frames that took far longer than those around them.");
	if (frames->has_gpu_ms)
		prometheus_add(list, "process_frame_gpu_seconds", labels, frames->gpu_ms / 1000,
			       "The mean GPU time of the process's latest frames.");
}

static void add_process(struct array *list, const Gputap__LiveProcess *process)
{
	struct array labels = { 0 };
	add_number_label(&labels, "pid", process->pid);
	labels_add(&labels, "process", process->name);
	labels_add(&labels, "user", process->user);
	labels_add(&labels, "cgroup", process->cgroup);
	if (process->frames)
		add_frames(list, &labels, process->frames);

	size_t size_without_gpu = labels.size;
	for (size_t i = 0; i < process->n_uses; i++) {
		const Gputap__LiveUse *use = process->uses[i];
		labels.size = size_without_gpu;
		if (use->has_gpu)
			add_number_label(&labels, "gpu", use->gpu);
		for (size_t j = 0; j < use->n_counters; j++)
			add_counter(list, "process_", &labels, use->counters[j]);
	}
	array_finish(&labels);
}

struct ranked_process {
	const Gputap__LiveProcess *process;
	double bytes;
};

static double memory_of(const Gputap__LiveProcess *process)
{
	double bytes = 0;
	for (size_t i = 0; i < process->n_uses; i++) {
		const Gputap__LiveUse *use = process->uses[i];
		for (size_t j = 0; j < use->n_counters; j++) {
			if (role_of_key(use->counters[j]->key) == ROLE_MEMORY)
				bytes += use->counters[j]->value;
		}
	}
	return bytes;
}

static int compare_ranks(const void *left, const void *right)
{
	const struct ranked_process *a = left, *b = right;
	if (a->bytes != b->bytes)
		return a->bytes > b->bytes ? -1 : 1;
	return (a->process->pid > b->process->pid) - (a->process->pid < b->process->pid);
}

/* Memory changes far less than load does, so the chosen processes' series seldom break. */
static void add_processes(struct array *list, const Gputap__Reading *reading, size_t max_count)
{
	size_t count = reading->n_processes;
	struct ranked_process *ranks = xcalloc(count + 1, sizeof(*ranks));
	for (size_t i = 0; i < count; i++)
		ranks[i] = (struct ranked_process){ reading->processes[i],
						    memory_of(reading->processes[i]) };
	qsort(ranks, count, sizeof(*ranks), compare_ranks);
	for (size_t i = 0; i < MIN(count, max_count); i++)
		add_process(list, ranks[i].process);
	free(ranks);
	prometheus_add(list, "processes_omitted", NULL, (double)(count - MIN(count, max_count)),
		       "Processes that have no series, since there are more than the limit.");
}

void prometheus_write(FILE *out, const Gputap__Reading *reading, size_t max_processes)
{
	struct array list = { 0 };
	for (size_t i = 0; i < reading->n_gpus; i++)
		add_gpu(&list, reading->gpus[i]);
	for (size_t i = 0; i < reading->n_system; i++)
		add_counter(&list, "", NULL, reading->system[i]);
	prometheus_add(&list, "frames_total", NULL, (double)reading->frames,
		       "Frames that apps have handed to gputap.");
	prometheus_add(&list, "hitches_total", NULL, (double)reading->hitches,
		       "Frames that took far longer than those around them.");
	if (max_processes > 0)
		add_processes(&list, reading, max_processes);
	prometheus_print(&list, out);
}
