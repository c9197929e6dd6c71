/* Tables with the mean and the percentiles of each series. */
#include <inttypes.h>

#include "metrics/label.h"
#include "metrics/text/page.h"

#define SHORT_COUNTERS 24

static void add_numbers(struct table *table, const double *values, size_t count, double divisor)
{
	for (size_t i = 0; i < count; i++)
		table_add(table, "%s", pretty_number(values[i] / divisor).text);
}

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
	add_numbers(table, (const double[]){ s.avg, s.p50, s.p95, s.p99, s.max }, 5, 1);
	table_add(table, "ms");
	if (pass)
		table_add(table, "%" PRIu64 " times", series->samples);
	else
		table_add(table, "%s", "");
}

static void add_track_row(struct table *table, const struct run *run, const struct track *track)
{
	struct statistics s = series_statistics(&track->series);
	struct scale scale = quantity_scale(fmax(fabs(s.min), fabs(s.max)), track->unit);
	if (track->tid)
		table_add(table, "%s: %s", process_label(track->thread, track->tid).text,
			  track->name);
	else
		table_add(table, "%s", track->name);
	add_numbers(table, (const double[]){ s.avg, s.min, s.p50, s.p95, s.p99, s.max }, 6,
		    scale.divisor);
	table_add(table, "%s", scale.unit);

	/* An average over a small part of the run must not pass for one over all of it. */
	double share = track->series.total.covered_ns / (double)(run->end_ns - run->begin_ns);
	if (share > 0 && share < 0.5)
		table_add(table, "(%s %% of the time)", pretty_number(100 * share).text);
	else
		table_add(table, "%s", "");
}

/* Lower is listed sooner. */
enum rank {
	RANK_COMMON, /* the quantities that every GPU has one name for */
	RANK_ACTIVE,
	RANK_ZERO,
	RANK_EMPTY,
	RANK_COUNT,
};

static enum rank rank_of(const struct track *track)
{
	struct tally total = track->series.total;
	if (total.min > total.max)
		return RANK_EMPTY;
	if (track_is_common(track))
		return RANK_COMMON;
	return total.min == 0 && total.max == 0 ? RANK_ZERO : RANK_ACTIVE;
}

void page_print_tracks(const struct page *page, struct track *const *tracks, size_t count)
{
	static const struct table_column columns[] = {
		{ "", false },   { "avg", true }, { "min", true }, { "p50", true }, { "p95", true },
		{ "p99", true }, { "max", true }, { "", false },   { "", false },
	};
	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	size_t room = page_shown(page, count, SHORT_COUNTERS), left_out[RANK_COUNT] = { 0 };
	bool lacks_mean = false;
	for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
		for (size_t i = 0; i < count; i++) {
			if (rank_of(tracks[i]) != rank)
				continue;
			lacks_mean |= tracks[i]->series.withholds_mean;
			if (table_row_count(&table) < room && (room == count || rank < RANK_ZERO))
				add_track_row(&table, page->run, tracks[i]);
			else
				left_out[rank]++;
		}
	}
	size_t rest = count - table_row_count(&table);
	page_print_table(page, &table);
	if (lacks_mean)
		page_line(page, "  Where a rate has no mean, %s.", NO_MEAN_REASON);

	char what[96] = "counters";
	size_t idle = left_out[RANK_ZERO] + left_out[RANK_EMPTY];
	if (idle > 0)
		format_into(what, sizeof(what), "counters, %zu of them always 0 or without a value",
			    idle);
	page_print_rest(page, rest, what);
}
