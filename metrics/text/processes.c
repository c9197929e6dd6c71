#include "metrics/label.h"
#include "metrics/sort.h"
#include "metrics/text/page.h"

#define SHORT_PROCESSES 8

struct process_row {
	int32_t pid;
	const char *name;
	struct tally busy, memory;
};

/* By the GPU time that they took, then by memory. */
static int compare_processes(const void *left, const void *right)
{
	const struct process_row *a = left, *b = right;
	if (a->busy.sum != b->busy.sum)
		return a->busy.sum > b->busy.sum ? -1 : 1;
	if (a->memory.max != b->memory.max)
		return a->memory.max > b->memory.max ? -1 : 1;
	return a->pid < b->pid ? -1 : 1;
}

static void gather_processes(struct track *const *tracks, size_t count, struct array *rows)
{
	struct map processes = { 0 };
	for (size_t i = 0; i < count; i++) {
		const struct track *track = tracks[i];
		struct map_entry *entry =
			map_enter(&processes, MAP_KEY(track->pid, (uintptr_t)track->process));
		struct process_row *row = entry->value;
		if (!row) {
			entry->value = row = xcalloc(1, sizeof(*row));
			*row = (struct process_row){ track->pid, track->process, TALLY_EMPTY,
						     TALLY_EMPTY };
		}
		if (track->kind == TRACK_PROCESS_MEMORY)
			tally_merge(&row->memory, &track->series.total);
		else if (track->role == ROLE_BUSY)
			tally_merge(&row->busy, &track->series.total);
	}
	array_for_each(struct map_entry *, entry, &processes.entries)
		array_append(rows, (*entry)->value, sizeof(struct process_row));
	map_finish(&processes, free);
	array_sort(rows, sizeof(struct process_row), compare_processes);
}

void page_print_processes(const struct page *page, struct track *const *tracks, size_t count)
{
	static const struct table_column columns[] = {
		{ "Process", false }, { "memory avg", true }, { "min", true },
		{ "max", true },      { "busy avg", true },   { "max", true },
	};
	struct array rows = { 0 };
	gather_processes(tracks, count, &rows);
	const struct process_row *all = rows.data;
	if (!all)
		return;
	size_t total = array_count(&rows, struct process_row);
	size_t listed = page_shown(page, total, SHORT_PROCESSES);
	bool has_busy = false;
	for (size_t i = 0; i < listed; i++)
		has_busy |= all[i].busy.weight > 0;

	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns) - (has_busy ? 0 : 2));
	for (size_t i = 0; i < listed; i++) {
		const struct process_row *row = &all[i];
		table_add(&table, "%s", process_label(row->name, row->pid).text);
		table_add(&table, "%s", pretty_quantity(tally_mean(row->memory), "B").text);
		table_add(&table, "%s", pretty_quantity(tally_min(row->memory), "B").text);
		table_add(&table, "%s", pretty_quantity(tally_max(row->memory), "B").text);
		if (has_busy) {
			table_add(&table, "%s", pretty_quantity(tally_mean(row->busy), "%").text);
			table_add(&table, "%s", pretty_quantity(tally_max(row->busy), "%").text);
		}
	}
	page_print_table(page, &table);
	page_print_rest(page, total - listed, "processes");
	array_finish(&rows);
}
