#include "cli/selftest/outcome.h"

#include <stdlib.h>

#include "base/version.h"
#include "cli/output.h"
#include "cli/selftest/check.h"
#include "metrics/json.h"

static const struct {
	const char *key, *words;
} verdicts[CHECK_VERDICT_COUNT] = {
	[CHECK_RIGHT] = { "right", "right" },
	[CHECK_OFF] = { "off", "OFF" },
	[CHECK_DEAD] = { "dead", "DEAD" },
	[CHECK_NOT_JUDGED] = { "not_judged", "not judged" },
};

static void add_text_row(struct table *table, const struct check *check)
{
	struct scale scale =
		quantity_scale(isnan(check->expected) ? 0 : check->expected, check->unit);
	table_add(table, "%s", check->name);
	table_add(table, "%s", check->work);
	table_add(table, "%s", scale.unit);
	table_add(table, "%s", pretty_number(check->expected / scale.divisor).text);
	if (isfinite(check->most))
		table_add(table, "%s to %s", pretty_number(check->least / scale.divisor).text,
			  pretty_number(check->most / scale.divisor).text);
	else
		table_add(table, "%s%s", pretty_number(check->least / scale.divisor).text,
			  isnan(check->least) ? "" : " or more");
	table_add(table, "%s", pretty_number(check->measured / scale.divisor).text);

	const char *words = verdicts[check->verdict].words;
	if (check->reason)
		table_add(table, "%s: %s", words, check->reason);
	else if (check->verdict == CHECK_OFF)
		table_add(table, "%s by a factor of %s", words,
			  pretty_number(check->measured / check->expected).text);
	else
		table_add(table, "%s", words);
}

static void print_conclusion(const struct selftest_outcome *outcome, const size_t *counts)
{
	if (outcome->no_counters_reason)
		printf("No counter was judged: %s.\n", outcome->no_counters_reason);
	if (outcome->is_too_busy)
		printf("The GPU is too busy to judge: %.0f %% without the load. "
		       "Close what uses it, and run this again.\n",
		       outcome->idle_busy);
	printf("%zu right, %zu wrong, %zu not judged.", counts[CHECK_RIGHT],
	       counts[CHECK_OFF] + counts[CHECK_DEAD], counts[CHECK_NOT_JUDGED]);
	const char *before = " Do not rely on ", *previous = NULL;
	array_for_each(const struct check, check, &outcome->checks) {
		if (check_is_wrong(check) && check->name != previous) {
			printf("%s%s", before, previous = check->name);
			before = ", ";
		}
	}
	puts(previous ? ".\nIf a second run agrees, send us the output of `--format json` "
			"and a `gputap doctor --capture FILE`."
		      : "");
}

static void print_text(const struct selftest_outcome *outcome, const size_t *counts)
{
	static const struct table_column columns[] = {
		{ "figure", false },  { "work", false },   { "unit", false },
		{ "expected", true }, { "allowed", true }, { "measured", true },
		{ "verdict", false },
	};
	if (outcome->gpu)
		output_gpu_heading(outcome->gpu, stdout);
	printf("Renderer: %s (%s)\n", outcome->load->renderer, outcome->load->version);
	if (!isnan(outcome->idle_busy))
		printf("Without the load the GPU is %.1f %% busy. "
		       "What is counted then is taken off.\n",
		       outcome->idle_busy);
	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	array_for_each(const struct check, check, &outcome->checks)
		add_text_row(&table, check);
	putchar('\n');
	table_print_text(&table, "  ", stdout);
	putchar('\n');
	table_finish(&table);
	print_conclusion(outcome, counts);
}

static void fill_data_table(struct table *table, const struct selftest_outcome *outcome)
{
	static const struct table_column columns[] = {
		{ "key", false },   { "name", false },    { "work", false },
		{ "unit", false },  { "expected", true }, { "least", true },
		{ "most", true },   { "measured", true }, { "idle", true },
		{ "factor", true }, { "verdict", false }, { "reason", false },
	};
	table_init(table, columns, ARRAY_LEN(columns));
	array_for_each(const struct check, check, &outcome->checks) {
		const char *texts[] = { check->key, check->name, check->work, check->unit };
		double numbers[] = { check->expected, check->least,
				     check->most,     check->measured,
				     check->idle,     check->measured / check->expected };
		for (size_t i = 0; i < ARRAY_LEN(texts); i++)
			table_add(table, "%s", texts[i]);
		for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
			if (isfinite(numbers[i]))
				table_add(table, "%.6g", numbers[i]);
			else
				table_add(table, "%s", "");
		}
		table_add(table, "%s", verdicts[check->verdict].key);
		table_add(table, "%s", check->reason ? check->reason : "");
	}
}

static void print_json(const struct selftest_outcome *outcome, const struct table *checks,
		       int status)
{
	struct json_object *document = or_exit(json_object_new_object());
	json_put_text(document, "gputap", GPUTAP_VERSION);
	json_put_text(document, "result",
		      !status                        ? "passed"
		      : status == OUTCOME_EXIT_WRONG ? "failed"
						     : "undecided");
	if (outcome->gpu) {
		struct json_object *gpu = json_put_object(document, "gpu");
		json_put_integer(gpu, "id", outcome->gpu->id);
		json_put_text(gpu, "name", outcome->gpu->name);
		json_put_text(gpu, "driver", outcome->gpu->driver);
	} else {
		json_put(document, "gpu", NULL);
	}
	json_put_text(document, "renderer", outcome->load->renderer);
	json_put_text(document, "gl_version", outcome->load->version);
	json_put_text(document, "no_counters_reason", outcome->no_counters_reason);
	json_put_number(document, "idle_busy_percent", outcome->idle_busy);
	json_put_flag(document, "too_busy", outcome->is_too_busy);
	json_put(document, "checks", json_from_table(checks));
	json_print(document, stdout);
}

int outcome_print(const struct selftest_outcome *outcome, enum output_format format)
{
	size_t counts[CHECK_VERDICT_COUNT] = { 0 };
	array_for_each(const struct check, check, &outcome->checks)
		counts[check->verdict]++;
	int status = counts[CHECK_OFF] || counts[CHECK_DEAD] ? OUTCOME_EXIT_WRONG
		     : counts[CHECK_RIGHT]                   ? EXIT_SUCCESS
							     : OUTCOME_EXIT_UNDECIDED;
	struct table table;
	fill_data_table(&table, outcome);
	if (format == FORMAT_JSON)
		print_json(outcome, &table, status);
	else if (format == FORMAT_CSV)
		table_print_csv(&table, true, stdout);
	else
		print_text(outcome, counts);
	table_finish(&table);
	return status;
}
