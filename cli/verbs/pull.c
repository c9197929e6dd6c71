#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/signals.h"
#include "cli/transfer.h"
#include "cli/verbs/ask.h"

static const struct verb_option options[] = {
	{ "output", 'o', "DIR", "where to put them, instead of here" },
	{ "force", 0, NULL, "replace files that differ" },
	{ "remove", 0, NULL, "remove each finished trace from the daemon once it is here" },
	{ "list", 0, NULL, "only show what there is" },
	{ 0 },
};

/* A trace only grows, so an earlier copy is the start of a later one. */
static bool starts_with(const char *path, const char *prefix_path)
{
	FILE *whole = fopen(path, "rbe"), *prefix = fopen(prefix_path, "rbe");
	bool matches = whole && prefix;
	char expected[16384], found[sizeof(expected)];
	for (size_t size; matches && (size = fread(expected, 1, sizeof(expected), prefix)) > 0;)
		matches =
			fread(found, 1, size, whole) == size && memcmp(found, expected, size) == 0;
	if (whole)
		fclose(whole);
	if (prefix)
		fclose(prefix);
	return matches;
}

/* An existing file that is the trace and more has had its other parts added, and so it stays. */
static bool put_in_place(const struct call *call, const Gputap__Trace *trace,
			 struct destination *copy, struct problem *problem)
{
	const struct target *target = call->target;
	if (!call_option(call, "force") && access(copy->path, F_OK) == 0 &&
	    !starts_with(copy->written_path, copy->path))
		return (target->add_parts && starts_with(copy->path, copy->written_path)) ||
		       problem_set(problem, false,
				   "%s exists and is another file; pass --force to replace it",
				   copy->path);
	return (!target->add_parts || trace->is_open ||
		target->add_parts(call, trace->name, copy, problem)) &&
	       destination_close(copy, DESTINATION_WHOLE, problem);
}

static bool fetch(struct transfer *transfer, const Gputap__Trace *trace, const char *path,
		  bool removes, struct problem *problem)
{
	struct destination copy;
	if (!destination_open_copy(&copy, path, problem))
		return false;
	signals_guard_file(copy.written_path);
	bool is_here = transfer_fetch(transfer, &copy, problem) &&
		       put_in_place(transfer->call, trace, &copy, problem);
	signals_guard_file(NULL);
	destination_close(&copy, DESTINATION_UNWANTED, problem);
	if (!is_here && copy.is_kept)
		unlink(copy.written_path);
	return is_here && (!removes || transfer_remove(transfer, problem));
}

static int pull(struct transfer *transfer, const Gputap__Trace *trace, struct table *table)
{
	const struct call *call = transfer->call;
	const char *folder = call_option(call, "output"), *state = "in the daemon";
	char path[PATH_MAX];
	bool needs_slash = folder && folder[0] && folder[strlen(folder) - 1] != '/';
	format_into(path, sizeof(path), "%s%s%s", folder ? folder : "", needs_slash ? "/" : "",
		    trace->name);

	struct stat here;
	bool is_here = stat(path, &here) == 0 && (uint64_t)here.st_size == trace->bytes &&
		       (trace->is_open || !call->target->add_parts);
	bool removes = call_option(call, "remove") && !trace->is_open;
	int status = EXIT_SUCCESS;
	if (call_option(call, "list")) {
		format_into(path, sizeof(path), "%s", trace->name);
	} else if (is_here && !removes && !call_option(call, "force")) {
		state = "already here";
	} else {
		struct problem problem;
		if (!fetch(transfer, trace, path, removes, &problem))
			status = call_fail(call, &problem);
		state = status ? "failed" : removes ? "moved" : "copied";
	}
	table_add(table, "%s", path);
	table_add(table, "%" PRIu64, trace->bytes);
	table_add(table, "%s%s", state, trace->is_open ? ", still recording" : "");
	return status;
}

/* The path that `stop` prints will do as a name. */
static bool is_wanted(const struct call *call, const char *name)
{
	bool is_named = call->operand_count == 0;
	for (size_t i = 0; i < call->operand_count; i++)
		is_named |= strcmp(path_name(call->operands[i]), name) == 0;
	return is_named && name[0] != '.' && !strchr(name, '/');
}

static bool check_names(const Gputap__Reply *reply, const struct call *call,
			struct problem *problem)
{
	for (size_t i = 0; i < call->operand_count; i++) {
		bool exists = false;
		for (size_t j = 0; j < reply->n_traces; j++)
			exists |= strcmp(path_name(call->operands[i]), reply->traces[j]->name) == 0;
		if (!exists)
			return problem_set(problem, false,
					   "there is no trace %s; see `gputap pull --list`",
					   call->operands[i]);
	}
	return true;
}

/* In the daemon's folder each copy would take the place of its own original. */
static bool prepare_folder(const Gputap__Reply *reply, const struct call *call,
			   struct problem *problem)
{
	const char *folder = call_option(call, "output");
	if (call_option(call, "list") || reply->n_traces == 0)
		return true;
	if (folder && mkdir(folder, 0777) < 0 && errno != EEXIST)
		return problem_set(problem, false, "cannot create the folder %s: %s", folder,
				   strerror(errno));
	struct stat ours;
	bool is_daemons = reply->folder && stat(folder ? folder : ".", &ours) == 0 &&
			  ours.st_dev == reply->folder->device &&
			  ours.st_ino == reply->folder->inode;
	if (is_daemons && (call_option(call, "remove") || call_option(call, "force")))
		return problem_set(problem, false,
				   "%s is the daemon's own folder; pass another with -o",
				   folder ? folder : "this");
	return true;
}

static int pull_all(const Gputap__Reply *reply, const struct call *call)
{
	static const struct table_column columns[] = {
		{ "path", false },
		{ "bytes", true },
		{ "state", false },
	};
	struct problem problem;
	if (!check_names(reply, call, &problem) || !prepare_folder(reply, call, &problem) ||
	    !target_tidy(call, &problem))
		return call_fail(call, &problem);
	if (reply->n_traces == 0 && call->format == FORMAT_TEXT) {
		puts("gputapd has no traces.");
		return EXIT_SUCCESS;
	}

	int status = EXIT_SUCCESS;
	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	struct transfer transfer = { .call = call };
	for (size_t i = 0; i < reply->n_traces && !transfer.has_timed_out; i++) {
		transfer.name = reply->traces[i]->name;
		if (is_wanted(call, transfer.name) && pull(&transfer, reply->traces[i], &table))
			status = EXIT_FAILURE;
	}
	int printed = output_table(&table, call->format);
	return status ? status : printed;
}

static int run(const struct call *call)
{
	return ask_and_print(call, &REQUEST(LIST_TRACES, list_traces, true), pull_all);
}

const struct verb pull_verb = {
	.name = "pull",
	.operands = "[NAME...]",
	.max_operands = SIZE_MAX,
	.purpose = "Fetch the daemon's traces and incidents",
	.options = { options, daemon_options, format_options },
	.run = run,
};
