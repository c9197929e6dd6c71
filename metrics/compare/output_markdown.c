/* For a CI's own pages and for comments on a change. */
#include "metrics/compare/listing.h"
#include "metrics/compare/markup.h"
#include "metrics/compare/output.h"

static void print_table(const struct table *table, FILE *out)
{
	for (size_t i = 0; i < table->column_count; i++)
		fprintf(out, "| %s ", table->columns[i].title);
	fputs("|\n", out);
	for (size_t i = 0; i < table->column_count; i++)
		fputs(table->columns[i].is_number ? "|--:" : "|---", out);
	fputs("|\n", out);
	for (size_t row = 0; row < table_row_count(table); row++) {
		for (size_t i = 0; i < table->column_count; i++)
			markup_print(MARKDOWN, out, "| %s ", table_cell(table, row, i));
		fputs("|\n", out);
	}
	fputc('\n', out);
}

void assessment_print_markdown(const struct assessment *assessment, bool in_full, FILE *out)
{
	markup_print(MARKDOWN, out, "### %s\n\n", listing_title(assessment).text);
	if (assessment->verdict)
		markup_print(MARKDOWN, out, "**Verdict:** %s\n\n", assessment->verdict);
	array_for_each(char *, warning, &assessment->warnings)
		markup_print(MARKDOWN, out, "**Warning:** %s\n\n", *warning);
	array_for_each(const struct judgement, judgement, &assessment->judgements) {
		struct judgement_words words = listing_word_judgement(judgement);
		markup_print(MARKDOWN, out, "- **%s**: %s%s%s%s%s\n", words.outcome, words.headline,
			     words.figures[0] ? "; " : "", words.figures,
			     words.reason[0] ? "; " : "", words.reason);
	}
	fputs(assessment->judgements.size ? "\n" : "", out);

	struct listing listing;
	listing_init(&listing, &assessment->comparison, in_full);
	if (listing.metrics.size)
		print_table(&listing.table, out);
	listing_finish(&listing);
}
