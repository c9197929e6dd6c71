#include <stdint.h>
#include <stdlib.h>

#include "cli/offline/gate.h"
#include "cli/offline/scenes.h"
#include "metrics/compare/output.h"
#include "metrics/frames_csv.h"
#include "metrics/summary_output.h"
#include "metrics/text/page.h"

static const struct verb_option options[] = {
	{ "all", 'a', NULL, "list every counter, process and mark in the text" },
	{ "fail-if", 0, "RULE", "such as 'frame.interval.p99 > 20ms' or stutter; may be repeated" },
	{ "frames", 0, NULL, "print a CSV row for each frame instead" },
	{ 0 },
};

struct printer {
	enum output_format format;
	bool in_full;
	const char *path;
	struct array rules;       /* struct compare_rule */
	struct array assessments; /* of what has been printed */
};

static void assess(struct assessment *assessment, const struct printer *printer,
		   const struct run *run)
{
	assessment->comparison.sides[SIDE_NEW].path = printer->path;
	assessment->verdict = xstrdup(run->verdict);
	comparison_add_run(&assessment->comparison, SIDE_NEW, run);
	assessment_judge(assessment, &printer->rules, 1);
}

static void print_json(const struct run *run, const struct assessment *assessment)
{
	struct json_object *document = summary_to_compact_json(run);
	if (assessment->scene || assessment->judgements.size)
		assessment_put_outcome(document, assessment);
	json_print(document, stdout);
}

static void print_csv(const struct run *run, const char *scene, bool is_first)
{
	struct run named = *run;
	char *path = scene ? xasprintf("%s#%s", run->path, scene) : xstrdup(run->path);
	named.path = path;
	summary_print_csv(&named, is_first, stdout);
	free(path);
}

static void print_run(void *data, const char *scene, const struct run *run)
{
	struct printer *printer = data;
	bool is_first = printer->assessments.size == 0;
	struct assessment *assessment = array_add(&printer->assessments, sizeof(*assessment));
	assessment->scene = scene ? xstrdup(scene) : NULL;
	if (printer->rules.size || printer->format == FORMAT_MARKDOWN)
		assess(assessment, printer, run);

	if (printer->format == FORMAT_TEXT) {
		fputs(is_first ? "" : "\n\n", stdout);
		if (scene)
			page_line(&(struct page){ .out = stdout }, "Scene: %s", scene);
		summary_print_text(run, printer->in_full, stdout);
		assessment_print_judgements(assessment, stdout);
	} else if (printer->format == FORMAT_JSON) {
		print_json(run, assessment);
	} else if (printer->format == FORMAT_CSV) {
		print_csv(run, scene, is_first);
	} else if (printer->format == FORMAT_MARKDOWN) {
		assessment_print_markdown(assessment, printer->in_full, stdout);
	}
}

static int list_frames(const struct call *call, struct read_request request)
{
	if (call->format != FORMAT_TEXT && call->format != FORMAT_CSV)
		return call_mistake(call, "--frames prints CSV, not JSON or any other format");
	if (call_option(call, "fail-if") || call_option(call, "scenes"))
		return call_mistake(call, "--frames takes neither --fail-if nor --scenes");
	struct frames_csv csv = { .out = stdout };
	request.list_frame = frames_csv_print_row;
	request.list_data = &csv;
	frames_csv_print_titles(stdout);
	int status = 0;
	for (size_t i = 0; i < call->operand_count; i++) {
		struct run *run = input_read(call->operands[i], &request);
		status = run ? status : EXIT_FAILURE;
		frames_csv_finish(&csv);
		run_destroy(run);
	}
	return status;
}

static int print_files(const struct call *call, struct printer *printer,
		       const struct read_request *request)
{
	bool are_read = true;
	for (size_t i = 0; i < call->operand_count; i++) {
		printer->path = call->operands[i];
		are_read &= scenes_read(call, printer->path, request, print_run, printer);
	}
	int status = gate_conclude(call, &printer->assessments);
	return are_read ? status : EXIT_FAILURE;
}

static int run_summary(const struct call *call)
{
	struct printer printer = { call->format, .in_full = call_option(call, "all") != NULL };
	struct read_request request = { 0 };
	struct problem problem;
	int status;
	if (!input_parse_window(call, &request, &problem) ||
	    !gate_parse_rules(call, true, &printer.rules, &problem))
		status = call_fail(call, &problem);
	else
		status = call_option(call, "frames") ? list_frames(call, request)
						     : print_files(call, &printer, &request);
	array_finish(&printer.rules);
	return status;
}

const struct verb summary_verb = {
	.name = "summary",
	.operands = "FILE...",
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.judges = true,
	.purpose = "Print the statistics and findings of traces",
	.details = "FILE is any Perfetto trace, compressed or not, or a dump of libgputap-gl.\n"
		   "- is standard input. JSON has one line for each file.\n\n"
		   "The exit status is 3 if a rule holds or the run crashed, and 4 if that cannot\n"
		   "be told.\n",
	.options = { options, window_options, gate_options },
	.run = run_summary,
};

int print_recorded_summary(const char *path, enum output_format format)
{
	const struct call call = { .format = format,
				   .operands = (char *[]){ (char *)path, NULL },
				   .operand_count = 1 };
	return print_files(&call, &(struct printer){ .format = format },
			   &(struct read_request){ 0 });
}
