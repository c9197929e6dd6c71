#include "cli/output.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/quantity.h"
#include "base/text.h"

#ifndef GPUTAP_RECORDER_ONLY
#include "metrics/json.h"
#endif

#define MAX_OBSTACLES_SHOWN 6

static int print_json(const struct table *table)
{
#ifdef GPUTAP_RECORDER_ONLY
	(void)table;
	log_error("this build has no JSON output; use --format csv, or --adb from a computer");
	return EXIT_USAGE;
#else
	json_print(json_from_table(table), stdout);
	return EXIT_SUCCESS;
#endif
}

int output_table(struct table *table, enum output_format format)
{
	int status = EXIT_SUCCESS;
	if (format == FORMAT_JSON)
		status = print_json(table);
	else if (format == FORMAT_CSV)
		table_print_csv(table, true, stdout);
	else
		table_print_text(table, "", stdout);
	table_finish(table);
	return status;
}

static void add_sentences(struct table *table, char *const *sentences, size_t count)
{
	struct array cell = { 0 };
	for (size_t i = 0; i < count; i++) {
		if (i > 0)
			array_append_text(&cell, "; ");
		array_append_text(&cell, sentences[i]);
	}
	array_add(&cell, 1);
	table_add(table, "%s", (char *)cell.data);
	array_finish(&cell);
}

int output_recordings(Gputap__Recording *const *recordings, size_t count, enum output_format format)
{
	bool is_text = format == FORMAT_TEXT;
	const struct table_column columns[] = {
		{ "id", true },
		{ "kind", false },
		{ "state", false },
		{ is_text ? "period" : "period_ns", true },
		{ is_text ? "elapsed" : "elapsed_ns", true },
		{ is_text ? "size" : "bytes", true },
		{ "counters", true },
		{ "frames", true },
		{ "dropped", true },
		{ "path", false },
		{ "error", false },
		{ "waiting", false },
	};
	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	for (size_t i = 0; i < count; i++) {
		const Gputap__Recording *recording = recordings[i];
		const char *ended = recording->error ? "failed" : "finished";
		table_add(&table, "%u", recording->id);
		table_add(&table, "%s", recording->kind);
		table_add(&table, "%s", recording->is_finished ? ended : "running");
		if (is_text) {
			table_add(&table, "%s", pretty_duration(recording->period_ns).text);
			table_add(&table, "%s", pretty_duration(recording->elapsed_ns).text);
			table_add(&table, "%s", pretty_size((double)recording->bytes).text);
		} else {
			table_add(&table, "%" PRId64, recording->period_ns);
			table_add(&table, "%" PRId64, recording->elapsed_ns);
			table_add(&table, "%" PRIu64, recording->bytes);
		}
		table_add(&table, "%u", recording->counter_count);
		table_add(&table, "%" PRIu64, recording->frames);
		table_add(&table, "%" PRIu64, recording->dropped);
		table_add(&table, "%s", recording->path ? recording->path : "");
		table_add(&table, "%s", recording->error ? recording->error : "");
		add_sentences(&table, recording->waiting, recording->n_waiting);
	}
	return output_table(&table, format);
}

int output_outcome(const Gputap__Reply *reply, const struct call *call)
{
	int status = output_recordings(reply->recordings, reply->n_recordings, call->format);
	for (size_t i = 0; i < reply->n_recordings; i++) {
		if (reply->recordings[i]->error) {
			log_error("%s", reply->recordings[i]->error);
			status = EXIT_FAILURE;
		}
	}
	return status;
}

void output_gpu_heading(const Gputap__Gpu *gpu, FILE *out)
{
	const char *version = gpu->driver_version;
	uint64_t bytes = gpu->memory_bytes;
	char *heading = xasprintf("GPU %u: %s (%s%s%s)%s%s%s%s", gpu->id, gpu->name, gpu->driver,
				  gpu->driver[0] ? ", " : "", gpu->bus_id, bytes ? ", " : "",
				  bytes ? pretty_size((double)bytes).text : "",
				  version ? ", driver " : "", version ? version : "");
	text_make_printable(heading);
	fprintf(out, "%s\n", heading);
	free(heading);
}

void output_add_gpu_facts(struct table *table, const Gputap__Gpu *gpu)
{
	table_add(table, "%s", gpu && gpu->uuid ? gpu->uuid : "");
	table_add(table, "%s", gpu && gpu->driver_version ? gpu->driver_version : "");
	if (gpu && gpu->memory_bytes)
		table_add(table, "%" PRIu64, gpu->memory_bytes);
	else
		table_add(table, "%s", "");
}

/* Android's policy closes many files, and a user can open none, so they get one line in all. */
static void output_phone_obstacles(const Gputap__Gpu *gpu)
{
	size_t closed_count = 0;
	for (size_t i = 0; i < gpu->n_obstacles; i++) {
		const Gputap__Obstacle *obstacle = gpu->obstacles[i];
		if (obstacle->is_policy)
			closed_count++;
		else if (obstacle->switch_path)
			log_info("GPU %u: --unlock would add the %s", gpu->id, obstacle->source);
		else
			log_info("GPU %u, %s: %s", gpu->id, obstacle->source, obstacle->reason);
	}
	if (closed_count > 0)
		log_info("GPU %u: Android closes %zu of its files, which only `adb root` would "
			 "open; `gputap --adb doctor` lists them",
			 gpu->id, closed_count);
}

void output_obstacles(const Gputap__Inventory *inventory)
{
	size_t count = 0;
	for (size_t i = 0; i < inventory->n_gpus; i++) {
		const Gputap__Gpu *gpu = inventory->gpus[i];
		if (inventory->is_android) {
			output_phone_obstacles(gpu);
			continue;
		}
		for (size_t j = 0; j < gpu->n_obstacles; j++) {
			if (count++ < MAX_OBSTACLES_SHOWN)
				log_info("GPU %u, %s: %s", gpu->id, gpu->obstacles[j]->source,
					 gpu->obstacles[j]->reason);
		}
	}
	if (count > 0)
		log_info("`gputap doctor` says how to fix %s", count > 1 ? "these" : "this");
}
