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
		for (size_t i = 0; i < table->column_count; i++) {
			fputs("| ", out);
			markdown_print(out, "%s ", table_cell(table, row, i));
		}
		fputs("|\n", out);
	}
	fputc('\n', out);
}

static void print_judgement(const struct judgement *judgement, FILE *out)
{
	struct judgement_words words = listing_word_judgement(judgement);
	fprintf(out, "- **%s**: ", words.outcome);
	markdown_print(out, "%s", words.headline);
	if (words.figures[0])
		markdown_print(out, "; %s", words.figures);
	if (judgement->reason)
		markdown_print(out, "; %s", judgement->reason);
	fputc('\n', out);
}

void assessment_print_markdown(const struct assessment *assessment, bool in_full, FILE *out)
{
	const struct comparison *comparison = &assessment->comparison;
	fputs("### ", out);
	markdown_print(out, "%s", listing_title(assessment).text);
	fputs("\n\n", out);
	if (assessment->verdict) {
		fputs("**Verdict:** ", out);
		markdown_print(out, "%s", assessment->verdict);
		fputs("\n\n", out);
	}
	array_for_each(char *, warning, &assessment->warnings) {
		fputs("**Warning:** ", out);
		markdown_print(out, "%s", *warning);
		fputs("\n\n", out);
	}
	array_for_each(const struct judgement, judgement, &assessment->judgements)
		print_judgement(judgement, out);
	fputs(assessment->judgements.size ? "\n" : "", out);

	struct array listed = listing_choose_metrics(comparison, in_full);
	struct table table;
	listing_tabulate(&table, comparison, &listed);
	if (listed.size)
		print_table(&table, out);
	table_finish(&table);
	array_finish(&listed);
}
