#include "metrics/text/passes.h"

#include <inttypes.h>

#include "metrics/label.h"
#include "metrics/text/times.h"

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

static void print_submissions(const struct page *page, const struct frames *submissions)
{
	fputc('\n', page->out);
	page_line(page, "Submissions of %s%s: %" PRIu64 " in %s",
		  process_label(submissions->process, submissions->pid).text,
		  submissions->is_judged ? "" : ", not started by the command", submissions->count,
		  pretty_duration(submissions->last_end_ns - submissions->first_ns).text);
	page_print_renderer(page, submissions);
	double ms_per_second = frames_gpu_ms_per_second(submissions);
	if (!isnan(ms_per_second))
		page_line(page, "  They kept the GPU at work for %s ms a second",
			  pretty_number(ms_per_second).text);

	struct table table;
	page_init_times(&table);
	page_add_times(&table, NULL, "GPU time", &submissions->gpu_ms);
	page_print_table(page, &table);
	uint64_t untimed = submissions->count - submissions->gpu_ms.samples;
	if (untimed && submissions->no_gpu_reason)
		page_paragraph(page, "  ", "  ", "No GPU time for %" PRIu64 " of them: %s", untimed,
			       submissions->no_gpu_reason);
}

/* An app's frames say more than its submissions, so the short form has only those of the others. */
void page_print_submissions(const struct page *page)
{
	size_t count = 0, seen = 0;
	array_for_each(struct frames *const, submissions, &page->run->submissions)
		count += page->in_full || !(*submissions)->main;
	size_t listed = page_shown(page, count, SHORT_PROCESSES);
	array_for_each(struct frames *const, submissions, &page->run->submissions) {
		if ((page->in_full || !(*submissions)->main) && seen++ < listed)
			print_submissions(page, *submissions);
	}
	page_print_rest(page, count - listed, "processes that submitted work");
}
