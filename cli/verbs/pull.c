#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/adb/adb.h"
#include "cli/output.h"
#include "cli/signals.h"
#include "cli/transfer.h"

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

/* A copy that goes on after the trace has had an app's frames added, and is the better one. */
static int put_in_place(const struct call *call, const Gputap__Trace *trace, const char *partial,
			const char *path)
{
	if (!call_option(call, "force") && access(path, F_OK) == 0 && !starts_with(partial, path)) {
		if (USES_ADB(call) && starts_with(path, partial))
			return EXIT_SUCCESS;
		log_error("%s exists and is another file; pass --force to replace it", path);
		return EXIT_FAILURE;
	}
	if (USES_ADB(call) && adb_add_frames(call, trace->name, partial) != 0)
		return EXIT_FAILURE;
	if (rename(partial, path) == 0)
		return EXIT_SUCCESS;
	log_error("cannot create %s: %s", path, strerror(errno));
	return EXIT_FAILURE;
}

static int fetch(const struct call *call, const Gputap__Trace *trace, const char *path)
{
	char partial[PATH_MAX + 16];
	format_into(partial, sizeof(partial), "%s.XXXXXX", path);
	int fd = mkostemp(partial, O_CLOEXEC);
	if (fd < 0) {
		log_error("cannot create %s: %s", path, strerror(errno));
		return EXIT_FAILURE;
	}
	signals_guard_file(partial);
	int status =
		transfer_trace(call, trace->name, &(struct destination){ .path = path, .fd = fd });
	close(fd);
	if (!status)
		status = put_in_place(call, trace, partial, path);
	unlink(partial);
	signals_guard_file(NULL);
	return status;
}

static int pull(const struct call *call, const Gputap__Trace *trace, struct table *table)
{
	const char *folder = call_option(call, "output"), *state = "in the daemon";
	char path[PATH_MAX];
	bool needs_slash = folder && folder[0] && folder[strlen(folder) - 1] != '/';
	format_into(path, sizeof(path), "%s%s%s", folder ? folder : "", needs_slash ? "/" : "",
		    trace->name);

	struct stat here;
	bool is_here = stat(path, &here) == 0 && (uint64_t)here.st_size == trace->bytes;
	bool removes = call_option(call, "remove") && !trace->is_open;
	int status = EXIT_SUCCESS;
	if (call_option(call, "list")) {
		format_into(path, sizeof(path), "%s", trace->name);
	} else if (is_here && !removes && !call_option(call, "force")) {
		state = "already here";
	} else {
		status = fetch(call, trace, path);
		if (!status && removes)
			status = transfer_remove_trace(call, trace->name);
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
		is_named |= strcmp(trace_name_of(call->operands[i]), name) == 0;
	return is_named && name[0] != '.' && !strchr(name, '/');
}

static int check_names(const Gputap__Reply *reply, const struct call *call)
{
	for (size_t i = 0; i < call->operand_count; i++) {
		bool exists = false;
		for (size_t j = 0; j < reply->n_traces; j++)
			exists |= strcmp(trace_name_of(call->operands[i]),
					 reply->traces[j]->name) == 0;
		if (!exists) {
			log_error("there is no trace %s; see `gputap pull --list`",
				  call->operands[i]);
			return EXIT_FAILURE;
		}
	}
	return EXIT_SUCCESS;
}

static int pull_all(const Gputap__Reply *reply, const struct call *call)
{
	static const struct table_column columns[] = {
		{ "path", false },
		{ "bytes", true },
		{ "state", false },
	};
	int status = check_names(reply, call);
	if (!status && USES_ADB(call))
		status = adb_tidy(call);
	if (status)
		return status;
	if (reply->n_traces == 0 && call->format == FORMAT_TEXT) {
		puts("gputapd has no traces.");
		return EXIT_SUCCESS;
	}
	const char *folder = call_option(call, "output");
	if (folder && !call_option(call, "list") && mkdir(folder, 0777) < 0 && errno != EEXIST) {
		log_error("cannot create the folder %s: %s", folder, strerror(errno));
		return EXIT_FAILURE;
	}

	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	for (size_t i = 0; i < reply->n_traces; i++) {
		if (is_wanted(call, reply->traces[i]->name) && pull(call, reply->traces[i], &table))
			status = EXIT_FAILURE;
	}
	int printed = output_table(&table, call->format);
	return status ? status : printed;
}

static int run(const struct call *call)
{
	return connection_run(call, &REQUEST(LIST_TRACES, list_traces, true), pull_all);
}

const struct verb pull_verb = {
	.name = "pull",
	.operands = "[NAME...]",
	.max_operands = SIZE_MAX,
	.purpose = "Fetch the daemon's traces and incidents",
	.options = { options, daemon_options, format_options },
	.run = run,
};
