#include "metrics/label.h"
#include "metrics/ranking.h"
#include "metrics/text/page.h"

void page_print_processes(const struct page *page, struct track *const *tracks, size_t count)
{
	static const struct table_column columns[] = {
		{ "Process", false }, { "memory avg", true }, { "min", true },
		{ "max", true },      { "busy avg", true },   { "max", true },
	};
	struct array rows = rank_gpu_users(tracks, count);
	const struct gpu_user *all = rows.data;
	if (!all)
		return;
	size_t total = array_count(&rows, struct gpu_user);
	size_t listed = page_shown(page, total, SHORT_PROCESSES);
	bool has_busy = false;
	for (size_t i = 0; i < listed; i++)
		has_busy |= all[i].busy.weight > 0;

	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns) - (has_busy ? 0 : 2));
	for (size_t i = 0; i < listed; i++) {
		const struct gpu_user *row = &all[i];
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
