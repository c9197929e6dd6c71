/* A suite for each assessment and a case for each rule. "Cannot tell" is an error, not a skip. */
#include "metrics/compare/listing.h"
#include "metrics/compare/markup.h"
#include "metrics/compare/output.h"

static void print_case(const struct assessment *assessment, const struct judgement *judgement,
		       FILE *out)
{
	struct judgement_words words = listing_word_judgement(judgement);
	markup_print(XML, out, "<testcase classname=\"%s\" name=\"fail if %s\">",
		     listing_title(assessment).text, judgement->rule->text);
	const char *detail = words.figures[0] ? words.figures : words.headline;
	if (judgement->outcome != OUTCOME_PASS)
		markup_print(XML, out, "<%s message=\"%s: %s\"/>",
			     judgement->outcome == OUTCOME_FAIL ? "failure" : "error",
			     words.outcome, words.reason[0] ? words.reason : detail);
	markup_print(XML, out, "<system-out>%s</system-out></testcase>\n", words.figures);
}

static void print_suite(const struct assessment *assessment, FILE *out)
{
	size_t counts[OUTCOME_FAIL + 1] = { 0 };
	array_for_each(const struct judgement, judgement, &assessment->judgements)
		counts[judgement->outcome]++;
	markup_print(XML, out, "<testsuite name=\"%s\"", listing_title(assessment).text);
	fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
		array_count(&assessment->judgements, struct judgement), counts[OUTCOME_FAIL],
		counts[OUTCOME_CANNOT_TELL]);
	array_for_each(const struct judgement, judgement, &assessment->judgements)
		print_case(assessment, judgement, out);
	fputs("<system-out>", out);
	array_for_each(char *, warning, &assessment->warnings)
		markup_print(XML, out, "%s\n", *warning);
	fputs("</system-out>\n</testsuite>\n", out);
}

void assessments_print_junit(const struct array *assessments, FILE *out)
{
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"gputap\">\n", out);
	array_for_each(const struct assessment, assessment, assessments)
		print_suite(assessment, out);
	fputs("</testsuites>\n", out);
}
