#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/log.h"
#include "cli/offline/input.h"
#include "metrics/compare/output.h"

static const struct verb_option options[] = {
	{ "fail-if", 0, "RULE", "such as 'frame.gpu.p95 > +3%'; may be repeated" },
	{ "all", 'a', NULL, "list every metric in the text" },
	{ 0 },
};

static const int exit_statuses[] = {
	[OUTCOME_PASS] = EXIT_SUCCESS,
	[OUTCOME_FAIL] = 3,
	[OUTCOME_CANNOT_TELL] = 4,
};

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static int is_named_as_trace(const struct dirent *entry)
{
	static const char *const endings[] = { "pftrace", "perfetto-trace", "trace", "pb" };
	static const char *const compressions[] = { "", ".gz", ".zst" };
	for (size_t i = 0; i < ARRAY_LEN(endings); i++) {
		for (size_t j = 0; j < ARRAY_LEN(compressions); j++) {
			char pattern[32];
			format_into(pattern, sizeof(pattern), "*.%s%s", endings[i],
				    compressions[j]);
			if (fnmatch(pattern, entry->d_name, FNM_CASEFOLD | FNM_PERIOD) == 0)
				return true;
		}
	}
	return false;
}

static bool is_folder(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Adds the files that pass the filter to an array of char *. Returns 0 or a negative errno. */
static int list_files(const char *folder, int (*filter)(const struct dirent *), struct array *paths)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, filter, versionsort);
	if (count < 0)
		return -errno;
	const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
	for (int i = 0; i < count; i++) {
		char *path = xasprintf("%s%s%s", folder, slash, entries[i]->d_name);
		if (is_folder(path))
			free(path);
		else
			array_add_pointer(paths, path);
		free(entries[i]);
	}
	free(entries);
	return 0;
}

/* Logs and reports often lie beside the traces. Says why if it finds none. */
static bool list_runs(const char *path, struct array *paths)
{
	if (!is_folder(path)) {
		array_add_pointer(paths, xstrdup(path));
		return true;
	}
	int result = list_files(path, is_named_as_trace, paths);
	if (result == 0 && paths->size == 0)
		result = list_files(path, is_visible, paths);
	if (result < 0)
		log_error("cannot list %s: %s", path, strerror(-result));
	else if (paths->size == 0)
		log_error("%s has no traces in it", path);
	return paths->size > 0;
}

static bool read_side(struct comparison *comparison, enum side side,
		      const struct read_request *request)
{
	struct array paths = { 0 };
	bool is_read = list_runs(comparison->sides[side].path, &paths);
	array_for_each(char *, path, &paths) {
		struct run *run = is_read ? input_read(*path, request) : NULL;
		is_read = run != NULL;
		if (run)
			comparison_add_run(comparison, side, run);
		run_destroy(run);
		free(*path);
	}
	array_finish(&paths);
	return is_read;
}

static int parse_rules(const struct call *call, struct array *rules)
{
	struct array texts = { 0 };
	call_option_values(call, "fail-if", &texts);
	int status = 0;
	array_for_each(const char *, text, &texts) {
		struct problem problem;
		if (!status &&
		    !rule_parse(*text, array_add(rules, sizeof(struct compare_rule)), &problem))
			status = call_mistake(call, "%s", problem.text);
	}
	array_finish(&texts);
	return status;
}

static int judge(const struct call *call, const struct comparison *comparison,
		 const struct array *rules)
{
	struct array judgements = { 0 };
	array_for_each(const struct compare_rule, rule, rules) {
		struct judgement judgement =
			rule_judge(rule, comparison, array_count(rules, struct compare_rule));
		array_append(&judgements, &judgement, sizeof(judgement));
	}

	if (call->format == FORMAT_TEXT)
		comparison_print_text(comparison, &judgements, call_option(call, "all"), stdout);
	else if (call->format == FORMAT_JSON)
		json_print(comparison_to_json(comparison, &judgements), stdout);
	else
		comparison_print_csv(comparison, stdout);

	int status = exit_statuses[worst_outcome(&judgements)];
	array_for_each(struct judgement, judgement, &judgements) {
		/* The table has no place for them, and the exit status needs its reason. */
		if (call->format == FORMAT_CSV && judgement->outcome != OUTCOME_PASS)
			log_info("%s: %s", judgement->rule->text,
				 judgement->reason ? judgement->reason : "fails");
		free(judgement->reason);
	}
	array_finish(&judgements);
	return status;
}

static int run_compare(const struct call *call)
{
	struct comparison comparison = { .sides = { { .path = call->operands[SIDE_OLD] },
						    { .path = call->operands[SIDE_NEW] } } };
	struct read_request request = { 0 };
	struct array rules = { 0 };
	int status = input_parse_window(call, &request);
	if (!status)
		status = parse_rules(call, &rules);
	for (enum side side = 0; !status && side < SIDE_COUNT; side++)
		status = read_side(&comparison, side, &request) ? 0 : EXIT_FAILURE;
	if (!status)
		status = judge(call, &comparison, &rules);
	comparison_finish(&comparison);
	array_finish(&rules);
	return status;
}

const struct verb compare_verb = {
	.name = "compare",
	.operands = "OLD NEW",
	.min_operands = 2,
	.max_operands = 2,
	.purpose = "Compare two traces, or two folders of runs",
	.details =
		"A rule is a metric, < or >, and a signed change from OLD:\n\n"
		"  'frame.gpu.p95 > +3%'   'frame.fps < -2'   'GPU memory.max > +50MiB'\n\n"
		"The exit status is 3 if the interval of a change lies wholly past its rule's\n"
		"threshold, 0 if all lie wholly within, and otherwise 4. A rule takes three runs\n"
		"a side.\n",
	.options = { options, window_options, format_options },
	.run = run_compare,
};
