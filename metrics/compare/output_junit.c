/*
 * A suite for each assessment, and a case for each rule. "Cannot tell" is an error, never a skip.
 */
#include "metrics/compare/listing.h"
#include "metrics/compare/markup.h"
#include "metrics/compare/output.h"

static void print_case(const struct assessment *assessment, const struct judgement *judgement,
		       FILE *out)
{
	struct judgement_words words = listing_word_judgement(judgement);
	fputs("<testcase classname=\"", out);
	xml_print(out, "%s", listing_title(assessment).text);
	fputs("\" name=\"", out);
	xml_print(out, "fail if %s", judgement->rule->text);
	fputs("\">", out);
	if (judgement->outcome != OUTCOME_PASS) {
		fprintf(out, "<%s message=\"",
			judgement->outcome == OUTCOME_FAIL ? "failure" : "error");
		xml_print(out, "%s: %s", words.outcome,
			  judgement->reason  ? judgement->reason
			  : words.figures[0] ? words.figures
					     : words.headline);
		fputs("\"/>", out);
	}
	fputs("<system-out>", out);
	xml_print(out, "%s", words.figures);
	fputs("</system-out></testcase>\n", out);
}

static void print_suite(const struct assessment *assessment, FILE *out)
{
	size_t counts[OUTCOME_FAIL + 1] = { 0 };
	array_for_each(const struct judgement, judgement, &assessment->judgements)
		counts[judgement->outcome]++;
	fputs("<testsuite name=\"", out);
	xml_print(out, "%s", listing_title(assessment).text);
	fprintf(out, "\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
		array_count(&assessment->judgements, struct judgement), counts[OUTCOME_FAIL],
		counts[OUTCOME_CANNOT_TELL]);
	array_for_each(const struct judgement, judgement, &assessment->judgements)
		print_case(assessment, judgement, out);
	fputs("<system-out>", out);
	array_for_each(char *, warning, &assessment->warnings) {
		xml_print(out, "%s", *warning);
		fputc('\n', out);
	}
	fputs("</system-out>\n</testsuite>\n", out);
}

void assessments_print_junit(const struct array *assessments, FILE *out)
{
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"gputap\">\n", out);
	array_for_each(const struct assessment, assessment, assessments)
		print_suite(assessment, out);
	fputs("</testsuites>\n", out);
}
