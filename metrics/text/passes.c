/* The table of what a process's render passes and dispatches cost. */
#include "metrics/text/page.h"

static const char *const statistic_titles[FRAME_STATISTIC_COUNT] = {
	[FRAME_VERTICES] = "vertices",
	[FRAME_PRIMITIVES] = "primitives",
	[FRAME_FRAGMENTS] = "fragments",
	[FRAME_COMPUTE_INVOCATIONS] = "invocations",
};

static void add_count(struct table *table, double count)
{
	struct pretty text = pretty_quantity(count, "");
	table_add(table, "%s", isnan(count) ? "-" : text.text);
}

void page_print_passes(const struct page *page, struct frames *const *passes, size_t count)
{
	size_t listed = page_shown(page, count, SHORT_LINES);
	bool is_per_frame = passes[0]->main;
	struct table_column columns[3 + FRAME_STATISTIC_COUNT] = {
		{ is_per_frame ? "Passes, a frame" : "Passes, in all", false },
		{ "GPU ms", true },
		{ "runs", true },
	};
	size_t column_count = 3;
	bool is_shown[FRAME_STATISTIC_COUNT] = { false };
	for (size_t statistic = 0; statistic < FRAME_STATISTIC_COUNT; statistic++) {
		for (size_t i = 0; i < listed; i++)
			is_shown[statistic] |= passes[i]->statistics[statistic].sum > 0;
		if (is_shown[statistic])
			columns[column_count++] =
				(struct table_column){ statistic_titles[statistic], true };
	}

	struct table table;
	table_init(&table, columns, column_count);
	for (size_t i = 0; i < listed; i++) {
		const struct frames *pass = passes[i];
		double runs = is_per_frame ? frames_runs_per_frame(pass) : (double)pass->count;
		table_add(&table, "%s", pass->pass);
		table_add(&table, "%s", pretty_number(runs * tally_mean(pass->gpu_ms.total)).text);
		add_count(&table, runs);
		for (size_t statistic = 0; statistic < FRAME_STATISTIC_COUNT; statistic++) {
			if (is_shown[statistic])
				add_count(&table, runs * tally_mean(pass->statistics[statistic]));
		}
	}
	page_print_table(page, &table);
	page_print_rest(page, count - listed, "passes");
	for (size_t i = 0; i < listed; i++) {
		if (passes[i]->gpu_ms.samples == 0 && passes[i]->no_gpu_reason) {
			page_paragraph(page, "  ", "  ", "Passes with no GPU time: %s",
				       passes[i]->no_gpu_reason);
			break;
		}
	}
}
