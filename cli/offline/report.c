#include <stdlib.h>

#include "base/log.h"
#include "cli/destination.h"
#include "cli/offline/input.h"
#include "metrics/memory_stream.h"
#include "metrics/report/report.h"

static const struct verb_option options[] = {
	{ "output", 'o', "PAGE", "the page; - is stdout (FILE with .html as its ending)" },
	{ "force", 0, NULL, "replace PAGE if it exists" },
	{ 0 },
};

static char *page_path(const struct call *call, const char *trace)
{
	if (call_option(call, "output"))
		return xstrdup(call_option(call, "output"));
	if (strcmp(trace, "-") == 0)
		return xstrdup("-");
	const char *name = path_name(trace);
	const char *ending = strrchr(name, '.');
	size_t length = ending && ending > name ? (size_t)(ending - trace) : strlen(trace);
	return xasprintf("%.*s.html", (int)length, trace);
}

static bool write_page(const struct run *run, struct destination *page, struct problem *problem)
{
	struct array text = { 0 };
	FILE *memory = memory_stream_open(&text);
	report_write(run, memory);
	fclose(memory);

	bool is_saved = destination_save(page, text.data, text.size, problem);
	array_finish(&text);
	return is_saved;
}

static int report(const struct call *call, const char *trace, const char *path)
{
	struct read_request request = REPORT_REQUEST;
	struct destination page;
	struct problem problem;
	if (!input_parse_window(call, &request, &problem) ||
	    !destination_init(&page, call, path, &problem))
		return call_fail(call, &problem);
	if (destination_is_input(&page, trace))
		return call_mistake(call, "the page would replace the trace; pass another -o");

	struct run *run = input_read(trace, &request);
	if (!run)
		return EXIT_FAILURE;
	int status = write_page(run, &page, &problem) ? EXIT_SUCCESS : call_fail(call, &problem);
	run_destroy(run);
	if (!status && page.is_kept && !call_option(call, "output"))
		log_info("wrote %s", path);
	return status;
}

static int run_report(const struct call *call)
{
	char *page = page_path(call, call->operands[0]);
	int status = report(call, call->operands[0], page);
	free(page);
	return status;
}

const struct verb report_verb = {
	.name = "report",
	.operands = "FILE",
	.min_operands = 1,
	.max_operands = 1,
	.purpose = "Write a trace's findings, figures and tracks as one web page",
	.details = "The page needs no network and no other file. FILE is anything that `gputap\n"
		   "summary` reads.\n",
	.options = { options, window_options },
	.run = run_report,
};
