/* A page with no script, on which each metric shows its old runs above its new ones. */
#include "metrics/compare/listing.h"
#include "metrics/compare/markup.h"
#include "metrics/compare/output.h"

/* A strip spans at least this share of its values, so that a tiny change looks tiny. */
#define LEAST_SPAN_SHARE 0.2

static const char head[] =
	"<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
	"<meta name=viewport content='width=device-width, initial-scale=1'>\n"
	"<meta http-equiv=Content-Security-Policy "
	"content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<title>gputap compare</title>\n<style>\n"
	":root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }\n"
	"body { max-width: 64em; margin: 1em auto; padding: 0 1em; overflow-wrap: anywhere }\n"
	"div { overflow-x: auto } table { border-collapse: collapse; white-space: nowrap }\n"
	"td, th { padding: .3em .6em; border-bottom: 1px solid #8884; text-align: left }\n"
	".number { text-align: right; font-variant-numeric: tabular-nums }\n"
	".warning { border-left: 4px solid #c80; padding-left: .6em }\n"
	".pass { color: #1a8a44 } .fail { color: #d33 } .doubt { color: #c80 }\n"
	".old { fill: #888; color: #888 } .new { fill: #2570e0; color: #2570e0 }\n"
	"svg { display: block } circle { opacity: .7 }\n</style>\n";

static void print_strip(const struct comparison *comparison, const struct compared_metric *metric,
			FILE *out)
{
	double low = NAN, high = NAN;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		array_for_each(const double, value, &metric->values[side]) {
			low = fmin(low, *value);
			high = fmax(high, *value);
		}
	}
	double middle = (low + high) / 2, span = fmax(high - low, LEAST_SPAN_SHARE * fabs(middle));
	fputs("<td><svg width=160 height=24>", out);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		for (size_t run = 0; run < comparison_run_count(comparison, side); run++) {
			double value = metric_value(metric, side, run);
			if (!isnan(value))
				fprintf(out, "<circle class=%s cx=%.1f cy=%d r=4 />",
					side == SIDE_OLD ? "old" : "new",
					80 + (span > 0 ? 150 * (value - middle) / span : 0),
					side == SIDE_OLD ? 6 : 18);
		}
	}
	fputs("</svg>\n", out);
}

static void print_metrics(const struct comparison *comparison, bool in_full, FILE *out)
{
	struct listing listing;
	listing_init(&listing, comparison, in_full);
	const struct table *table = &listing.table;
	const struct compared_metric *const *metrics = listing.metrics.data;
	fputs("<div><table>\n<tr>", out);
	for (size_t i = 0; i < table->column_count; i++)
		fprintf(out, "<th%s>%s", table->columns[i].is_number ? " class=number" : "",
			table->columns[i].title);
	fputs("<th>each run: <span class=old>old</span> above <span class=new>new</span>\n", out);
	for (size_t row = 0; row < table_row_count(table); row++) {
		fputs("<tr>", out);
		for (size_t i = 0; i < table->column_count; i++)
			markup_print(XML, out, "<td%s>%s",
				     table->columns[i].is_number ? " class=number" : "",
				     table_cell(table, row, i));
		print_strip(comparison, metrics[row], out);
	}
	fputs("</table></div>\n", out);
	listing_finish(&listing);
}

static void print_judgement(const struct judgement *judgement, FILE *out)
{
	static const char *const classes[] = {
		[OUTCOME_PASS] = "pass",
		[OUTCOME_CANNOT_TELL] = "doubt",
		[OUTCOME_FAIL] = "fail",
	};
	struct judgement_words words = listing_word_judgement(judgement);
	markup_print(XML, out, "\n<p><b class=%s>%s</b>: %s<br>%s%s%s", classes[judgement->outcome],
		     words.outcome, words.headline, words.figures,
		     words.figures[0] && words.reason[0] ? "; " : "", words.reason);
}

void assessments_print_page(const struct array *assessments, bool in_full, FILE *out)
{
	fputs(head, out);
	array_for_each(const struct assessment, assessment, assessments) {
		markup_print(XML, out, "<h2>%s</h2>", listing_title(assessment).text);
		array_for_each(char *, warning, &assessment->warnings)
			markup_print(XML, out, "\n<p class=warning>%s", *warning);
		array_for_each(const struct judgement, judgement, &assessment->judgements)
			print_judgement(judgement, out);
		print_metrics(&assessment->comparison, in_full, out);
	}
}
