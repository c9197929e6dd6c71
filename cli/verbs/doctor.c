#include <stdlib.h>
#include <string.h>

#include "cli/output.h"
#include "cli/unlock.h"
#include "cli/verbs/ask.h"

enum column {
	COLUMN_GPU_ID,
	COLUMN_GPU,
	COLUMN_SOURCE,
	COLUMN_STATE,
	COLUMN_REASON,
	COLUMN_FIX,
	COLUMN_KEY,
};

static const struct table_column columns[] = {
	{ "gpu_id", true },       { "gpu", false },    { "source", false },
	{ "state", false },       { "reason", false }, { "fix", false },
	{ "key", false },         { "uuid", false },   { "driver_version", false },
	{ "memory_bytes", true },
};

/* A row is about a source, or, if it has a key, about a quantity. */
struct diagnosis {
	const char *source, *state, *reason, *fix, *key;
};

static void add_diagnosis(struct table *table, const Gputap__Gpu *gpu, struct diagnosis row)
{
	if (gpu)
		table_add(table, "%u", gpu->id);
	else
		table_add(table, "%s", "");
	const char *cells[] = { gpu ? gpu->name : "", row.source, row.state,
				row.reason,           row.fix,    row.key };
	for (size_t i = 0; i < ARRAY_LEN(cells); i++)
		table_add(table, "%s", cells[i] ? cells[i] : "");
	output_add_gpu_facts(table, gpu);
}

static void add_row(struct table *table, const Gputap__Gpu *gpu, const char *source,
		    const char *state, const char *reason, const char *fix)
{
	add_diagnosis(table, gpu, (struct diagnosis){ source, state, reason, fix, NULL });
}

static void add_gpu(struct table *table, const Gputap__Gpu *gpu)
{
	for (size_t i = 0, first = 0; i < gpu->n_counters; i++) {
		const char *source = gpu->counters[i]->source;
		if (i + 1 < gpu->n_counters && strcmp(source, gpu->counters[i + 1]->source) == 0)
			continue;
		char count[32];
		format_into(count, sizeof(count), "%zu counter%s", i + 1 - first,
			    i > first ? "s" : "");
		add_row(table, gpu, source, "on", count, NULL);
		first = i + 1;
	}
	for (size_t i = 0; i < gpu->n_obstacles; i++) {
		const Gputap__Obstacle *obstacle = gpu->obstacles[i];
		add_row(table, gpu, obstacle->source, "off", obstacle->reason, obstacle->fix);
	}
	if (!gpu->n_counters && !gpu->n_obstacles)
		add_row(table, gpu, "driver", "off", "this driver offers nothing that gputap reads",
			NULL);
	for (size_t i = 0; i < gpu->n_essentials; i++) {
		const Gputap__Essential *essential = gpu->essentials[i];
		add_diagnosis(table, gpu,
			      (struct diagnosis){
				      essential->source, essential->reason ? "missing" : "present",
				      essential->reason, essential->fix, essential->key });
	}
}

static void add_system(struct table *table, const Gputap__Inventory *inventory)
{
	if (inventory->n_gpus == 0)
		add_row(table, NULL, "GPUs", "off",
			"none was found in /sys/class/drm, nor an NVIDIA, Adreno, Mali or Tegra "
			"driver",
			"load the GPU's driver; in a container, pass in its /dev nodes and /sys");
	if (inventory->sees_display)
		add_row(table, NULL, "frames", "on", "any app's, as they reach the screen", NULL);
	else if (inventory->frames_problem)
		add_row(table, NULL, "GL frames", "off", inventory->frames_problem, NULL);
	else
		add_row(table, NULL, "GL frames", "on",
			"for `gputap record -- COMMAND`, and apps that use libgputap-gl", NULL);
}

/* Prints the rows from `first` on. */
static void print_rows(const struct table *table, size_t first)
{
	for (size_t row = first; row < table_row_count(table); row++) {
		const char *source = table_cell(table, row, COLUMN_SOURCE);
		const char *reason = table_cell(table, row, COLUMN_REASON);
		const char *fix = table_cell(table, row, COLUMN_FIX);
		const char *key = table_cell(table, row, COLUMN_KEY);
		if (!key[0])
			printf("  %-4s%s: %s\n", table_cell(table, row, COLUMN_STATE), source,
			       reason);
		else if (reason[0])
			printf("  %-12s missing: %s\n", key, reason);
		else
			printf("  %-12s from %s\n", key, source);
		/* A quantity's fix is that of a source above it. */
		if (fix[0] && !key[0])
			printf("      Fix: %s\n", fix);
	}
}

static int print_diagnosis(const Gputap__Reply *reply, const struct call *call)
{
	const Gputap__Inventory *inventory = reply->inventory;
	if (!inventory)
		return EXIT_FAILURE;

	bool is_text = call->format == FORMAT_TEXT;
	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	for (size_t i = 0; i < inventory->n_gpus; i++) {
		size_t first = table_row_count(&table);
		add_gpu(&table, inventory->gpus[i]);
		if (is_text) {
			output_gpu_heading(inventory->gpus[i]);
			print_rows(&table, first);
		}
	}
	size_t first = table_row_count(&table);
	add_system(&table, inventory);
	if (!is_text)
		return output_table(&table, call->format);
	puts("System");
	print_rows(&table, first);
	table_finish(&table);
	return EXIT_SUCCESS;
}

static int run(const struct call *call)
{
	restore_switches(call);
	return ask_and_print(call, &REQUEST(LIST, list, true), print_diagnosis);
}

const struct verb doctor_verb = {
	.name = "doctor",
	.purpose = "Say which sources are off, why, and how to fix them",
	.options = { daemon_options, root_options, format_options },
	.run = run,
};
