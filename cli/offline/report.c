#include <stdlib.h>
#include <sys/stat.h>

#include "base/log.h"
#include "cli/destination.h"
#include "cli/offline/input.h"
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
	const char *name = strrchr(trace, '/') ? strrchr(trace, '/') + 1 : trace;
	const char *ending = strrchr(name, '.');
	size_t length = ending && ending > name ? (size_t)(ending - trace) : strlen(trace);
	return xasprintf("%.*s.html", (int)length, trace);
}

static bool is_same_file(const char *one, const char *other)
{
	struct stat a, b;
	return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

static int write_page(const struct run *run, struct destination *page)
{
	char *text;
	size_t size;
	FILE *memory = open_memstream(&text, &size);
	if (!memory)
		abort();
	report_write(run, memory);
	if (fclose(memory) != 0)
		abort();

	bool is_written = destination_open(page) && destination_write(page, text, size);
	free(text);
	return destination_close(page, is_written) && is_written ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int report(const struct call *call, const char *trace, const char *path)
{
	struct read_request request = REPORT_REQUEST;
	struct destination page;
	int status = input_parse_window(call, &request);
	if (!status)
		status = destination_init(&page, call, path);
	if (status)
		return status;
	if (is_same_file(trace, path))
		return call_mistake(call, "the page would replace the trace; pass another -o");

	struct run *run = input_read(trace, &request);
	status = run ? write_page(run, &page) : EXIT_FAILURE;
	run_destroy(run);
	if (page.is_kept && !call_option(call, "output"))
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
