#include "cli/diagnosis.h"

#include <stdlib.h>
#include <string.h>

#include "cli/output.h"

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
static void print_rows(const struct table *table, size_t first, FILE *out)
{
	for (size_t row = first; row < table_row_count(table); row++) {
		const char *source = table_cell(table, row, COLUMN_SOURCE);
		const char *reason = table_cell(table, row, COLUMN_REASON);
		const char *fix = table_cell(table, row, COLUMN_FIX);
		const char *key = table_cell(table, row, COLUMN_KEY);
		if (!key[0])
			fprintf(out, "  %-4s%s: %s\n", table_cell(table, row, COLUMN_STATE), source,
				reason);
		else if (reason[0])
			fprintf(out, "  %-12s missing: %s\n", key, reason);
		else
			fprintf(out, "  %-12s from %s\n", key, source);
		/* A quantity's fix is that of a source above it. */
		if (fix[0] && !key[0])
			fprintf(out, "      Fix: %s\n", fix);
	}
}

/* Fills the table, and prints it as text too unless `out` is NULL. */
static void diagnose(struct table *table, const Gputap__Inventory *inventory, FILE *out)
{
	table_init(table, columns, ARRAY_LEN(columns));
	for (size_t i = 0; i < inventory->n_gpus; i++) {
		size_t first = table_row_count(table);
		add_gpu(table, inventory->gpus[i]);
		if (out) {
			output_gpu_heading(inventory->gpus[i], out);
			print_rows(table, first, out);
		}
	}
	size_t first = table_row_count(table);
	add_system(table, inventory);
	if (out) {
		fputs("System\n", out);
		print_rows(table, first, out);
	}
}

void diagnosis_print_text(const Gputap__Inventory *inventory, FILE *out)
{
	struct table table;
	diagnose(&table, inventory, out);
	table_finish(&table);
}

int diagnosis_print(const Gputap__Inventory *inventory, enum output_format format)
{
	if (format == FORMAT_TEXT) {
		diagnosis_print_text(inventory, stdout);
		return EXIT_SUCCESS;
	}
	struct table table;
	diagnose(&table, inventory, NULL);
	return output_table(&table, format);
}
