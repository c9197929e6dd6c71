#include <stdint.h>
#include <stdlib.h>

#include "cli/offline/input.h"
#include "metrics/frames_csv.h"
#include "metrics/summary_output.h"

static const struct verb_option options[] = {
	{ "all", 'a', NULL, "list every counter, process and mark in the text" },
	{ "frames", 0, NULL, "print a CSV row for each frame instead" },
	{ 0 },
};

struct printer {
	enum output_format format;
	bool in_full;
	struct read_request request;
	size_t printed;
};

static bool print_summary(struct printer *printer, const char *path)
{
	struct run *run = input_read(path, &printer->request);
	if (!run)
		return false;
	bool is_first = printer->printed++ == 0;
	switch (printer->format) {
	case FORMAT_TEXT:
		fputs(is_first ? "" : "\n\n", stdout);
		summary_print_text(run, printer->in_full, stdout);
		break;
	case FORMAT_JSON:
		json_print(summary_to_compact_json(run), stdout);
		break;
	case FORMAT_CSV:
		summary_print_csv(run, is_first, stdout);
		break;
	}
	run_destroy(run);
	return true;
}

static int list_frames(const struct call *call, struct read_request request)
{
	if (call->format == FORMAT_JSON)
		return call_mistake(call, "--frames prints CSV, not JSON");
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

static int run_summary(const struct call *call)
{
	struct printer printer = { call->format, .in_full = call_option(call, "all") != NULL };
	int status = input_parse_window(call, &printer.request);
	if (status)
		return status;
	if (call_option(call, "frames"))
		return list_frames(call, printer.request);
	for (size_t i = 0; i < call->operand_count; i++) {
		if (!print_summary(&printer, call->operands[i]))
			status = EXIT_FAILURE;
	}
	return status;
}

const struct verb summary_verb = {
	.name = "summary",
	.operands = "FILE...",
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.purpose = "Print the statistics and findings of traces",
	.details = "FILE is any Perfetto trace, compressed or not, or a dump of libgputap-gl.\n"
		   "- is standard input. JSON has one line for each file.\n",
	.options = { options, window_options, format_options },
	.run = run_summary,
};

int print_recorded_summary(const char *path, enum output_format format)
{
	return print_summary(&(struct printer){ .format = format }, path) ? 0 : EXIT_FAILURE;
}
