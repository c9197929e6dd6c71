/* JSON and CSV, which list every metric. */
#include "metrics/compare/output.h"

static const char *const side_names[] = { [SIDE_OLD] = "old", [SIDE_NEW] = "new" };

static const char *const outcome_names[] = {
	[OUTCOME_PASS] = "pass",
	[OUTCOME_CANNOT_TELL] = "cannot_tell",
	[OUTCOME_FAIL] = "fail",
};

static void add_number(struct table *table, double value)
{
	if (isfinite(value))
		table_add(table, "%.10g", value + 0.0);
	else
		table_add(table, "%s", "");
}

static void add_interval(struct table *table, struct interval interval)
{
	add_number(table, interval.estimate);
	add_number(table, interval.low);
	add_number(table, interval.high);
}

static void tabulate(struct table *table, const struct comparison *comparison)
{
	static const struct table_column columns[] = {
		{ "metric", false },        { "unit", false },           { "old", true },
		{ "old_deviation", true },  { "old_runs", true },        { "new", true },
		{ "new_deviation", true },  { "new_runs", true },        { "difference", true },
		{ "difference_low", true }, { "difference_high", true }, { "percent", true },
		{ "percent_low", true },    { "percent_high", true },
	};
	table_init(table, columns, ARRAY_LEN(columns));
	array_for_each(struct map_entry *, entry, &comparison->metrics.entries) {
		const struct compared_metric *metric = (*entry)->value;
		struct spread both[SIDE_COUNT];
		table_add(table, "%s", metric->name);
		table_add(table, "%s", metric->unit);
		for (enum side side = 0; side < SIDE_COUNT; side++) {
			both[side] = metric_spread(metric, side);
			add_number(table, both[side].mean);
			add_number(table, both[side].deviation);
			table_add(table, "%zu", both[side].count);
		}
		add_interval(table,
			     interval_of_difference(both[SIDE_OLD], both[SIDE_NEW], CONFIDENCE));
		add_interval(table, interval_of_change(both[SIDE_OLD], both[SIDE_NEW], CONFIDENCE));
	}
}

void comparison_print_csv(const struct comparison *comparison, FILE *out)
{
	struct table table;
	tabulate(&table, comparison);
	table_print_csv(&table, true, out);
	table_finish(&table);
}

static struct json_object *run_to_json(const struct compared_run *run)
{
	struct json_object *row = json_object_new_object(), *findings = json_object_new_array();
	array_for_each(const char *, kind, &run->findings)
		json_object_array_add(findings, json_text(*kind));
	json_object_object_add(row, "file", json_text(run->path));
	json_put_integer(row, "duration_ns", run->duration_ns);
	json_object_object_add(row, "findings", findings);
	return row;
}

static struct json_object *judgement_to_json(const struct judgement *judgement)
{
	const struct compared_metric *metric = judgement->metric;
	const char *unit = rule_is_relative(judgement->rule) ? "%" : metric ? metric->unit : NULL;
	struct json_object *row = json_object_new_object();
	json_object_object_add(row, "rule", json_text(judgement->rule->text));
	json_object_object_add(row, "outcome", json_text(outcome_names[judgement->outcome]));
	json_object_object_add(row, "reason", json_text(judgement->reason));
	json_object_object_add(row, "metric", json_text(metric ? metric->name : NULL));
	json_object_object_add(row, "change", json_number(judgement->interval.estimate));
	json_object_object_add(row, "low", json_number(judgement->interval.low));
	json_object_object_add(row, "high", json_number(judgement->interval.high));
	json_object_object_add(row, "unit", json_text(unit));
	json_object_object_add(row, "confidence", json_number(judgement->confidence));
	return row;
}

struct json_object *comparison_to_json(const struct comparison *comparison,
				       const struct array *judgements)
{
	struct json_object *document = json_object_new_object(), *rules = json_object_new_array();
	const char *outcome = judgements->size ? outcome_names[worst_outcome(judgements)] : NULL;
	json_object_object_add(document, "outcome", json_text(outcome));
	array_for_each(const struct judgement, judgement, judgements)
		json_object_array_add(rules, judgement_to_json(judgement));
	json_object_object_add(document, "rules", rules);

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		struct json_object *runs = json_object_new_array();
		array_for_each(const struct compared_run, run, &comparison->sides[side].runs)
			json_object_array_add(runs, run_to_json(run));
		json_object_object_add(document, side_names[side], runs);
	}

	struct table table;
	tabulate(&table, comparison);
	json_object_object_add(document, "metrics", json_from_table(&table));
	table_finish(&table);
	return document;
}
