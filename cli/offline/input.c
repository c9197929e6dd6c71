#include "cli/offline/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <unistd.h>

#include "base/log.h"
#include "metrics/analyses/analyses.h"

const struct verb_option window_options[] = {
	{ "from", 0, "WHEN", "leave out what is before a time (90s, 1:30) or a mark" },
	{ "to", 0, "WHEN", "leave out what is after it; -10s counts from the end" },
	{ 0 },
};

static bool parse_edge(const struct call *call, const char *option, struct window_edge *edge,
		       struct problem *problem)
{
	const char *text = call_option(call, option);
	return !text || window_edge_parse(text, edge) ||
	       problem_set(problem, true,
			   "--%s takes a time such as 90s or 1:30, or a mark, not '%s'", option,
			   text);
}

bool input_parse_window(const struct call *call, struct read_request *request,
			struct problem *problem)
{
	return parse_edge(call, "from", &request->from, problem) &&
	       parse_edge(call, "to", &request->to, problem);
}

struct run *input_read(const char *path, const struct read_request *request)
{
	bool is_stdin = strcmp(path, "-") == 0;
	int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		log_error("cannot open %s: %s", path, strerror(errno));
		return NULL;
	}
	const char *name = is_stdin ? "standard input" : path;
	/* A second thread's own heap would grow by a system call for every page. */
	mallopt(M_ARENA_MAX, 1);
	struct problem problem;
	struct run *run = run_read(fd, name, request, &problem);
	if (!is_stdin)
		close(fd);
	if (!run) {
		log_error("%s %s", name, problem.text);
		return NULL;
	}
	analyse_run(run);
	if (run->truncated)
		log_info("%s is cut short or damaged; using what comes before that", run->path);
	if (run->skipped)
		log_info("%s: packets left out as malformed or on an unknown clock: %" PRIu64,
			 run->path, run->skipped);
	return run;
}
