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

static void put_run(struct json_object *row, const struct compared_run *run)
{
	json_put_text(row, "file", run->path);
	json_put_integer(row, "duration_ns", run->duration_ns);
	json_put_text(row, "failure", run->setup.failure);
	struct json_object *findings = json_put_list(row, "findings");
	array_for_each(const char *, kind, &run->findings)
		json_append(findings, json_text(*kind));
}

static void put_judgement(struct json_object *row, const struct judgement *judgement)
{
	const struct compared_metric *metric = judgement->metric;
	const char *unit = rule_is_relative(judgement->rule) ? "%" : metric ? metric->unit : NULL;
	json_put_text(row, "rule", judgement->rule->text);
	json_put_text(row, "outcome", outcome_names[judgement->outcome]);
	json_put_text(row, "reason", judgement->reason);
	json_put_text(row, "metric", metric ? metric->name : NULL);
	json_put_number(row, judgement->rule->is_budget ? "value" : "change",
			judgement->interval.estimate);
	json_put_number(row, "low", judgement->interval.low);
	json_put_number(row, "high", judgement->interval.high);
	json_put_text(row, "unit", unit);
	json_put_number(row, "confidence", judgement->confidence);
}

void assessment_put_outcome(struct json_object *document, const struct assessment *assessment)
{
	json_put_text(document, "scene", assessment->scene);
	json_put_text(document, "outcome",
		      assessment->judgements.size ? outcome_names[assessment_outcome(assessment)]
						  : NULL);
	json_put_list(document, "rules");
	array_for_each(const struct judgement, judgement, &assessment->judgements)
		put_judgement(json_put_row(document, "rules"), judgement);
}

struct json_object *assessment_to_json(const struct assessment *assessment)
{
	const struct comparison *comparison = &assessment->comparison;
	struct json_object *document = or_exit(json_object_new_object());
	assessment_put_outcome(document, assessment);
	struct json_object *warnings = json_put_list(document, "warnings");
	array_for_each(char *, warning, &assessment->warnings)
		json_append(warnings, json_text(*warning));

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		json_put_list(document, side_names[side]);
		array_for_each(const struct compared_run, run, &comparison->sides[side].runs)
			put_run(json_put_row(document, side_names[side]), run);
	}

	struct table table;
	tabulate(&table, comparison);
	json_put(document, "metrics", json_from_table(&table));
	table_finish(&table);
	return document;
}
