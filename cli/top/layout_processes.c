#include <string.h>

#include "cli/top/layout.h"

#define USER_WIDTH 10
#define NAME_WIDTH 40

enum process_column {
	COLUMN_PID,
	COLUMN_USER,
	COLUMN_GPU,
	COLUMN_BUSY,
	COLUMN_MEMORY,
	COLUMN_FPS,
	COLUMN_GPU_TIME,
	COLUMN_HITCHES,
	COLUMN_NAME,
	COLUMN_CGROUP,
	COLUMN_COUNT,
};

static const struct table_column all_columns[COLUMN_COUNT] = {
	{ "PID", true },    { "User", false },   { "GPU", true },       { "Busy", true },
	{ "Memory", true }, { "FPS", true },     { "GPU/frame", true }, { "Hitches", true },
	{ "Name", false },  { "Cgroup", false },
};

static void add_cell(struct table *table, const struct top_row *row, enum process_column column)
{
	const Gputap__LiveProcess *process = row->process;
	const Gputap__LiveFrames *frames = process->frames;
	switch (column) {
	case COLUMN_PID:
		table_add(table, "%d", process->pid);
		break;
	case COLUMN_USER:
		table_add(table, "%.*s", USER_WIDTH, process->user ? process->user : "-");
		break;
	case COLUMN_GPU:
		table_add(table, "%s", pretty_number(row->use ? (double)row->use->gpu : NAN).text);
		break;
	case COLUMN_BUSY:
		table_add(table, "%5s", pretty_quantity(round(row->busy), "%").text);
		break;
	case COLUMN_MEMORY:
		table_add(table, "%8s", pretty_size(row->memory).text);
		break;
	case COLUMN_FPS:
		table_add(table, "%4s", pretty_number(reading_frame_rate(process)).text);
		break;
	case COLUMN_GPU_TIME:
		table_add(table, "%s", pretty_quantity(reading_frame_gpu_ms(process), "ms").text);
		break;
	case COLUMN_HITCHES:
		table_add(table, "%s", pretty_number(frames ? (double)frames->hitches : NAN).text);
		break;
	case COLUMN_NAME:
		table_add(table, "%.*s", NAME_WIDTH, reading_process_name(process));
		break;
	default:
		table_add(table, "%s", process->cgroup ? process->cgroup : "-");
	}
}

/* The columns that would say nothing are left out, which makes room for names. */
static void choose_columns(const Gputap__Reading *reading, const struct array *rows,
			   bool is_shown[COLUMN_COUNT])
{
	is_shown[COLUMN_PID] = is_shown[COLUMN_NAME] = true;
	array_for_each(const struct top_row, row, rows) {
		const Gputap__LiveProcess *process = row->process;
		is_shown[COLUMN_USER] |= process->user != NULL;
		is_shown[COLUMN_GPU] |= reading->n_gpus > 1;
		is_shown[COLUMN_BUSY] |= row->use && reading_find(row->use->counters,
								  row->use->n_counters, ROLE_BUSY);
		is_shown[COLUMN_MEMORY] |= row->use != NULL;
		is_shown[COLUMN_FPS] |= process->frames != NULL;
		is_shown[COLUMN_CGROUP] |= process->cgroup && strcmp(process->cgroup, "/") != 0;
	}
	is_shown[COLUMN_GPU_TIME] = is_shown[COLUMN_HITCHES] = is_shown[COLUMN_FPS];
}

size_t layout_processes(const struct top_layout *layout, const struct array *rows, size_t limit,
			struct array *lines)
{
	size_t count = array_count(rows, struct top_row), column_count = 0;
	if (count == 0)
		return 0;

	bool is_shown[COLUMN_COUNT] = { false };
	struct table_column columns[COLUMN_COUNT];
	choose_columns(layout->reading, rows, is_shown);
	for (enum process_column column = 0; column < COLUMN_COUNT; column++) {
		if (is_shown[column])
			columns[column_count++] = all_columns[column];
	}

	struct table table;
	table_init(&table, columns, column_count);
	for (size_t i = 0; i < MIN(count, limit); i++) {
		for (enum process_column column = 0; column < COLUMN_COUNT; column++) {
			if (is_shown[column])
				add_cell(&table, (const struct top_row *)rows->data + i, column);
		}
	}
	lines_add(lines, TOP_STYLE_PLAIN, "%s", "");
	lines_add_table(lines, &table);
	return count - MIN(count, limit);
}
