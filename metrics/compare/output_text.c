#include "metrics/compare/listing.h"
#include "metrics/compare/output.h"
#include "metrics/text/page.h"

static void print_side(const struct comparison *comparison, enum side side, const struct page *page)
{
	const struct compared_runs *runs = &comparison->sides[side];
	int64_t shortest_ns = INT64_MAX, longest_ns = 0;
	array_for_each(const struct compared_run, run, &runs->runs) {
		shortest_ns = MIN(shortest_ns, run->duration_ns);
		longest_ns = MAX(longest_ns, run->duration_ns);
	}

	size_t count = comparison_run_count(comparison, side);
	if (count == 0)
		shortest_ns = 0;
	struct pretty shortest = pretty_duration(shortest_ns),
		      longest = pretty_duration(longest_ns);
	bool is_range = strcmp(shortest.text, longest.text) != 0;
	page_line(page, "%s: %s, %zu run%s of %s%s%s", side == SIDE_OLD ? "Old" : "New", runs->path,
		  count, count == 1 ? "" : "s", shortest.text, is_range ? " to " : "",
		  is_range ? longest.text : "");
	array_for_each(struct map_entry *, kind, &runs->findings.entries) {
		if (count == 1)
			page_line(page, "     finding: %s", (*kind)->key.text);
		else
			page_line(page, "     finding in %zu of them: %s",
				  *(size_t *)(*kind)->value, (*kind)->key.text);
	}
}

static void print_metrics(const struct comparison *comparison, const struct page *page)
{
	struct listing listing;
	listing_init(&listing, comparison, page->in_full);
	fputc('\n', page->out);
	if (listing.metrics.size)
		table_print_text(&listing.table, "", page->out);
	else
		page_line(page, "There is nothing to compare.");
	if (listing.metrics.size && !listing.has_intervals)
		page_line(page, "\nTelling a change from noise takes %d runs a side.", MIN_RUNS);
	listing_finish(&listing);
}

void assessment_print_judgements(const struct assessment *assessment, FILE *out)
{
	const struct page *page = &(struct page){ .out = out };
	array_for_each(const struct judgement, judgement, &assessment->judgements) {
		struct judgement_words words = listing_word_judgement(judgement);
		page_line(page, "\n%s: %s", words.outcome, words.headline);
		if (words.figures[0])
			page_line(page, "  %s", words.figures);
		if (judgement->reason)
			page_line(page, "  %s", judgement->reason);
	}
}

void assessment_print_text(const struct assessment *assessment, bool in_full, FILE *out)
{
	const struct page *page = &(struct page){ .in_full = in_full, .out = out };
	if (assessment->scene)
		page_line(page, "Scene: %s", assessment->scene);
	array_for_each(char *, warning, &assessment->warnings)
		page_line(page, "%s", *warning);
	if (assessment->scene || assessment->warnings.size)
		fputc('\n', out);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		print_side(&assessment->comparison, side, page);
	print_metrics(&assessment->comparison, page);
	assessment_print_judgements(assessment, out);
}
