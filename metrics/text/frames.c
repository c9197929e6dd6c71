#include <inttypes.h>

#include "metrics/label.h"
#include "metrics/ranking.h"
#include "metrics/text/page.h"

static void add_time_row(struct table *table, const char *pass, const char *name,
			 const struct series *series)
{
	if (series->samples == 0)
		return;
	struct statistics s = series_statistics(series);
	table_add(table, "%s%s%s", pass ? pass : "", pass ? ": " : "", name);
	table_add_numbers(table, (const double[]){ s.avg, s.p50, s.p95, s.p99, s.max }, 5, 1);
	table_add(table, "ms");
	if (pass)
		table_add(table, "%" PRIu64 " times", series->samples);
	else
		table_add(table, "%s", "");
}

static void print_app(const struct page *page, const struct ranked_app *app)
{
	static const struct table_column columns[] = {
		{ "", false },   { "avg", true }, { "p50", true }, { "p95", true },
		{ "p99", true }, { "max", true }, { "", false },   { "", true },
	};
	struct frames *const *all = app->frames;
	size_t count = app->count;
	const struct frames *first = all[0];
	char rate[96] = "";
	if (!first->pass) {
		double fps = frames_per_second(first);
		format_into(rate, sizeof(rate),
			    isfinite(fps) ? ": %" PRIu64 " at %s fps" : ": %" PRIu64, first->count,
			    pretty_number(fps).text);
	}
	fputc('\n', page->out);
	page_line(page, "%s%s%s%s%s", first->pass ? "Passes" : "Frames", first->pid ? " of " : "",
		  first->pid ? process_label(first->process, first->pid).text : "",
		  first->is_judged ? "" : ", not started by the command", rate);

	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	size_t listed = page_shown(page, count, SHORT_LINES);
	uint64_t discarded = 0;
	const char *no_gpu_reason = NULL;
	for (size_t i = 0; i < listed; i++) {
		add_time_row(&table, all[i]->pass, "GPU time", &all[i]->gpu_ms);
		add_time_row(&table, all[i]->pass, "CPU time", &all[i]->cpu_ms);
		if (!all[i]->pass)
			add_time_row(&table, NULL, "Interval", &all[i]->interval_ms);
		discarded += all[i]->discarded;
		if (all[i]->gpu_ms.samples == 0 && all[i]->no_gpu_reason)
			no_gpu_reason = all[i]->no_gpu_reason;
	}
	page_print_table(page, &table);
	page_print_rest(page, count - listed, "passes");
	if (first->no_rate_reason)
		page_paragraph(page, "  ", "  ", "No frame rate: %s", first->no_rate_reason);
	if (no_gpu_reason)
		page_paragraph(page, "  ", "  ", "No GPU time: %s", no_gpu_reason);
	if (discarded)
		page_line(page, "  GPU times discarded as failed or impossible: %" PRIu64,
			  discarded);
}

void page_print_frames(const struct page *page)
{
	struct array apps = rank_drawing_apps(page->run);
	size_t count = array_count(&apps, struct ranked_app);
	size_t listed = page_shown(page, count, SHORT_PROCESSES);
	for (size_t i = 0; i < listed; i++)
		print_app(page, (const struct ranked_app *)apps.data + i);
	if (listed < count)
		fputc('\n', page->out);
	page_print_rest(page, count - listed, "processes that drew");
	array_finish(&apps);
}
