#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/log.h"
#include "cli/destination.h"
#include "cli/offline/gate.h"
#include "cli/offline/scenes.h"
#include "metrics/compare/output.h"
#include "metrics/memory_stream.h"

static const struct verb_option options[] = {
	{ "fail-if", 0, "RULE", "such as 'frame.gpu.p95 > +3%'; may be repeated" },
	{ "all", 'a', NULL, "list every metric in the text" },
	{ "output", 'o', "PAGE", "also write a web page of old against new" },
	{ "force", 0, NULL, "replace PAGE if it exists" },
	{ 0 },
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

/* The sides while they are read. */
struct read_sides {
	const struct call *call;
	struct array assessments; /* one, or one for each scene */
	enum side side;
	size_t run_count;
	bool has_too_many_scenes;
};

static struct assessment *get_assessment(struct read_sides *sides, const char *scene)
{
	array_for_each(struct assessment, assessment, &sides->assessments) {
		if (!scene || strcmp(assessment->scene, scene) == 0)
			return assessment;
	}
	if (array_count(&sides->assessments, struct assessment) == MAX_SCENES)
		return NULL;
	struct assessment *assessment = array_add(&sides->assessments, sizeof(*assessment));
	assessment->scene = scene ? xstrdup(scene) : NULL;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		assessment->comparison.sides[side].path = sides->call->operands[side];
	return assessment;
}

static void add_run(void *data, const char *scene, const struct run *run)
{
	struct read_sides *sides = data;
	struct assessment *assessment = get_assessment(sides, scene);
	if (assessment)
		comparison_add_run(&assessment->comparison, sides->side, run);
	sides->has_too_many_scenes |= !assessment;
}

static bool read_side(struct read_sides *sides, const struct read_request *request)
{
	struct array paths = { 0 };
	bool is_read = list_runs(sides->call->operands[sides->side], &paths);
	array_for_each(char *, path, &paths) {
		is_read = is_read && scenes_read(sides->call, *path, request, add_run, sides);
		sides->run_count++;
		free(*path);
	}
	array_finish(&paths);
	if (is_read && sides->has_too_many_scenes)
		log_error("the runs have more than %d different scenes", MAX_SCENES);
	return is_read && !sides->has_too_many_scenes;
}

static void judge(struct read_sides *sides, const struct array *rules)
{
	array_for_each(struct assessment, assessment, &sides->assessments) {
		const struct comparison *comparison = &assessment->comparison;
		assessment_judge(assessment, rules, array_count(&sides->assessments, *assessment));
		if (comparison_run_count(comparison, SIDE_OLD) +
			    comparison_run_count(comparison, SIDE_NEW) <
		    sides->run_count)
			assessment_doubt(assessment, "not every run has this scene");
	}
}

static void print(const struct call *call, const struct array *assessments)
{
	bool in_full = call_option(call, "all");
	array_for_each(const struct assessment, assessment, assessments) {
		if (call->format == FORMAT_TEXT) {
			fputs(assessment == assessments->data ? "" : "\n\n", stdout);
			assessment_print_text(assessment, in_full, stdout);
		} else if (call->format == FORMAT_MARKDOWN) {
			assessment_print_markdown(assessment, in_full, stdout);
		} else if (call->format == FORMAT_JSON) {
			json_print(assessment_to_json(assessment), stdout);
		} else if (call->format == FORMAT_CSV) {
			comparison_print_csv(&assessment->comparison, stdout);
		}
	}
}

static bool write_page(const struct call *call, const struct array *assessments,
		       struct destination *page, struct problem *problem)
{
	struct array text = { 0 };
	FILE *memory = memory_stream_open(&text);
	assessments_print_page(assessments, call_option(call, "all"), memory);
	fclose(memory);
	bool is_saved = destination_save(page, text.data, text.size, problem);
	array_finish(&text);
	return is_saved;
}

static int compare(const struct call *call, const struct read_request *request,
		   const struct array *rules)
{
	const char *page_path = call_option(call, "output");
	struct destination page;
	struct problem problem;
	if (page_path && !destination_init(&page, call, page_path, &problem))
		return call_fail(call, &problem);

	struct read_sides sides = { .call = call };
	while (sides.side < SIDE_COUNT && read_side(&sides, request))
		sides.side++;
	if (sides.side < SIDE_COUNT) {
		array_for_each(struct assessment, assessment, &sides.assessments)
			assessment_finish(assessment);
		array_finish(&sides.assessments);
		return EXIT_FAILURE;
	}
	judge(&sides, rules);
	print(call, &sides.assessments);
	bool is_saved = !page_path || write_page(call, &sides.assessments, &page, &problem);
	int status = gate_conclude(call, &sides.assessments);
	return is_saved ? status : call_fail(call, &problem);
}

static int run_compare(const struct call *call)
{
	/* This keeps a slip of -o and --force from replacing a trace. */
	const char *page = call_option(call, "output");
	if (page && fnmatch("*.html", page, FNM_CASEFOLD) != 0)
		return call_mistake(call, "-o writes a web page, so its name must end in .html");
	if (call_option(call, "scenes") && call->format == FORMAT_CSV)
		return call_mistake(call, "CSV has no place for scenes; use --format json");
	struct read_request request = { 0 };
	struct array rules = { 0 };
	struct problem problem;
	bool is_understood = input_parse_window(call, &request, &problem) &&
			     gate_parse_rules(call, false, &rules, &problem);
	int status = is_understood ? compare(call, &request, &rules) : call_fail(call, &problem);
	array_finish(&rules);
	return status;
}

const struct verb compare_verb = {
	.name = "compare",
	.operands = "OLD NEW",
	.min_operands = 2,
	.max_operands = 2,
	.judges = true,
	.purpose = "Compare two traces, or two folders of runs",
	.details =
		"A rule is a metric, < or >, and a signed change from OLD:\n\n"
		"  'frame.gpu.p95 > +3%'   'frame.fps < -2'   'GPU memory.max > +50MiB'\n\n"
		"The exit status is 3 if the interval of a change lies wholly past its rule's\n"
		"threshold, 0 if all lie wholly within, and otherwise 4. A rule takes three runs\n"
		"a side. A kind of finding, such as stutter, is a rule too. A new run that\n"
		"crashed fails every rule.\n",
	.options = { options, window_options, gate_options },
	.run = run_compare,
};
