#include <stdlib.h>

#include "metrics/compare/output.h"
#include "metrics/label.h"
#include "metrics/text/page.h"

static void print_side(const struct comparison *comparison, enum side side, const struct page *page)
{
	const struct compared_runs *runs = &comparison->sides[side];
	int64_t shortest_ns = INT64_MAX, longest_ns = 0;
	struct map kinds = { 0 };
	array_for_each(const struct compared_run, run, &runs->runs) {
		shortest_ns = MIN(shortest_ns, run->duration_ns);
		longest_ns = MAX(longest_ns, run->duration_ns);
		array_for_each(const char *, kind, &run->findings) {
			struct map_entry *entry = map_enter(&kinds, map_text_key(*kind));
			entry->value = entry->value ? entry->value : xcalloc(1, sizeof(size_t));
			++*(size_t *)entry->value;
		}
	}

	size_t count = comparison_run_count(comparison, side);
	struct pretty shortest = pretty_duration(shortest_ns),
		      longest = pretty_duration(longest_ns);
	bool is_range = strcmp(shortest.text, longest.text) != 0;
	page_line(page, "%s: %s, %zu run%s of %s%s%s", side == SIDE_OLD ? "Old" : "New", runs->path,
		  count, count == 1 ? "" : "s", shortest.text, is_range ? " to " : "",
		  is_range ? longest.text : "");
	array_for_each(struct map_entry *, kind, &kinds.entries) {
		if (count == 1)
			page_line(page, "     finding: %s", (*kind)->key.text);
		else
			page_line(page, "     finding in %zu of them: %s",
				  *(size_t *)(*kind)->value, (*kind)->key.text);
	}
	map_finish(&kinds, free);
}

static struct pretty pretty_percent(double percent)
{
	struct pretty result = { "" };
	if (!isnan(percent))
		format_into(result.text, sizeof(result.text),
			    fabs(percent) < 1000 ? "%+.1f %%" : "%+.3g %%", percent + 0.0);
	return result;
}

static bool is_listed(const struct comparison *comparison, const struct compared_metric *metric,
		      bool in_full)
{
	if (in_full)
		return true;
	enum metric_scope repeated =
		comparison->has_several_programs ? METRIC_OF_THE_FRAMES : METRIC_OF_SOME_FRAMES;
	return metric->is_headline && metric->scope != repeated &&
	       (metric_spread(metric, SIDE_OLD).mean != 0 ||
		metric_spread(metric, SIDE_NEW).mean != 0);
}

static const char *note_for(const struct comparison *comparison, struct spread old,
			    struct spread new, size_t row_count)
{
	if (old.count == 0 || new.count == 0)
		return old.count ? "only in old" : "only in new";
	if (old.count < comparison_run_count(comparison, SIDE_OLD) ||
	    new.count < comparison_run_count(comparison, SIDE_NEW))
		return "not in every run";

	/* One row in twenty would stand out by chance, so the rows share the risk. */
	struct interval difference =
		interval_of_difference(old, new, 1 - (1 - CONFIDENCE) / (double)row_count);
	double rounding = 1e-9 * fabs(old.mean);
	return difference.low > rounding ? "higher" : difference.high < -rounding ? "lower" : "";
}

static void add_row(struct table *table, const struct comparison *comparison,
		    const struct compared_metric *metric, size_t row_count)
{
	struct spread old = metric_spread(metric, SIDE_OLD), new = metric_spread(metric, SIDE_NEW);
	struct interval change = interval_of_change(old, new, CONFIDENCE);
	struct scale scale = quantity_scale(fmax(fabs(old.mean), fabs(new.mean)), metric->unit);
	table_add(table, "%s", metric->name);
	table_add(table, "%s", pretty_number(old.mean / scale.divisor).text);
	table_add(table, "%s", pretty_number(new.mean / scale.divisor).text);
	table_add(table, "%s", scale.unit);
	table_add(table, "%s", pretty_percent(change.estimate).text);
	table_add(table, "%s%s%s", pretty_percent(change.low).text, isnan(change.low) ? "" : " to ",
		  pretty_percent(change.high).text);
	table_add(table, "%s", note_for(comparison, old, new, row_count));
}

static void print_metrics(const struct comparison *comparison, const struct page *page)
{
	bool has_intervals = comparison_run_count(comparison, SIDE_OLD) >= MIN_RUNS &&
			     comparison_run_count(comparison, SIDE_NEW) >= MIN_RUNS;
	const struct table_column columns[] = {
		{ "", false }, { "old", true },    { "new", true },
		{ "", false }, { "change", true }, { has_intervals ? "95 % interval" : "", true },
		{ "", false },
	};
	struct array listed = { 0 };
	array_for_each(struct map_entry *, entry, &comparison->metrics.entries) {
		if (is_listed(comparison, (*entry)->value, page->in_full))
			array_add_pointer(&listed, (*entry)->value);
	}
	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	array_for_each(const struct compared_metric *, metric, &listed)
		add_row(&table, comparison, *metric,
			array_count(&listed, const struct compared_metric *));

	fputc('\n', page->out);
	if (listed.size)
		table_print_text(&table, "", page->out);
	else
		fputs("There is nothing to compare.\n", page->out);
	if (listed.size && !has_intervals)
		fprintf(page->out, "\nTelling a change from noise takes %d runs a side.\n",
			MIN_RUNS);
	table_finish(&table);
	array_finish(&listed);
}

static struct pretty pretty_change(const struct judgement *judgement, double change)
{
	if (rule_is_relative(judgement->rule))
		return pretty_percent(change);
	struct pretty result;
	format_into(result.text, sizeof(result.text), "%s%s", change < 0 ? "" : "+",
		    pretty_quantity(change, judgement->metric->unit).text);
	return result;
}

static void print_judgement(const struct judgement *judgement, const struct page *page)
{
	static const char *const outcomes[] = {
		[OUTCOME_PASS] = "PASS",
		[OUTCOME_CANNOT_TELL] = "CANNOT TELL",
		[OUTCOME_FAIL] = "FAIL",
	};
	const struct interval *interval = &judgement->interval;
	fputc('\n', page->out);
	page_line(page, "%s: %s", outcomes[judgement->outcome], judgement->rule->text);
	if (!isnan(interval->low))
		page_line(page, "  the change is %s, from %s to %s with %.3g %% confidence",
			  pretty_change(judgement, interval->estimate).text,
			  pretty_change(judgement, interval->low).text,
			  pretty_change(judgement, interval->high).text,
			  100 * judgement->confidence);
	if (judgement->reason)
		page_line(page, "  %s", judgement->reason);
}

void comparison_print_text(const struct comparison *comparison, const struct array *judgements,
			   bool in_full, FILE *out)
{
	const struct page *page = &(struct page){ .in_full = in_full, .out = out };
	for (enum side side = 0; side < SIDE_COUNT; side++)
		print_side(comparison, side, page);
	print_metrics(comparison, page);
	array_for_each(const struct judgement, judgement, judgements)
		print_judgement(judgement, page);
}
