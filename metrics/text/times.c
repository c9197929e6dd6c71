#include "metrics/text/times.h"

#include <inttypes.h>

void page_init_times(struct table *table)
{
	static const struct table_column columns[] = {
		{ "", false },   { "avg", true }, { "p50", true }, { "p95", true },
		{ "p99", true }, { "max", true }, { "", false },   { "", true },
	};
	table_init(table, columns, ARRAY_LEN(columns));
}

void page_add_times(struct table *table, const char *pass, const char *name,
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

void page_print_renderer(const struct page *page, const struct frames *frames)
{
	if (frames->api == FRAME_API_DISPLAY)
		page_line(page, "  As they reached the display");
	else if (frames->renderer)
		page_paragraph(page, "  ", "    ", "%s on %s%s%s",
			       frames->api == FRAME_API_GL ? "GL" : "Vulkan", frames->renderer,
			       frames->driver ? ", " : "", frames->driver ? frames->driver : "");
}
