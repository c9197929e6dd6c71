#include "metrics/compare/listing.h"

#include "base/text.h"

static struct pretty pretty_percent(double percent)
{
	struct pretty result = { "" };
	if (fabs(percent) < 1e7)
		format_into(result.text, sizeof(result.text), "%+.*f %%",
			    fabs(percent) < 1000 ? 1 : 0, percent + 0.0);
	else if (!isnan(percent))
		format_into(result.text, sizeof(result.text), "%+.3g %%", percent);
	return result;
}

static bool is_headline(const struct comparison *comparison, const struct compared_metric *metric)
{
	enum metric_scope repeated =
		comparison->has_several_programs ? METRIC_OF_THE_FRAMES : METRIC_OF_SOME_FRAMES;
	return metric->is_headline && metric->scope != repeated &&
	       ((comparison->sides[SIDE_OLD].path && metric_spread(metric, SIDE_OLD).mean != 0) ||
		metric_spread(metric, SIDE_NEW).mean != 0);
}

static const char *note_for(const struct comparison *comparison, struct spread old,
			    struct spread new, size_t row_count)
{
	if (old.count == 0 || new.count == 0)
		return old.count ? "only in old" : "only in new";
	if (old.count < comparison_run_count(comparison, SIDE_OLD) ||
	    new.count < comparison_run_count(comparison, SIDE_NEW))
		return "not in every run";

	/* Without Bonferroni's correction, one row in twenty would stand out by chance. */
	struct interval difference =
		interval_of_difference(old, new, 1 - (1 - CONFIDENCE) / (double)row_count);
	double rounding = 1e-9 * fabs(old.mean);
	return difference.low > rounding ? "higher" : difference.high < -rounding ? "lower" : "";
}

static void add_change(struct table *table, const struct comparison *comparison,
		       const struct compared_metric *metric, size_t row_count)
{
	struct spread old = metric_spread(metric, SIDE_OLD), new = metric_spread(metric, SIDE_NEW);
	struct interval change = interval_of_change(old, new, CONFIDENCE);
	struct scale scale = quantity_scale(fmax(fabs(old.mean), fabs(new.mean)), metric->unit);
	table_add(table, "%s", pretty_number(old.mean / scale.divisor).text);
	table_add(table, "%s", pretty_number(new.mean / scale.divisor).text);
	table_add(table, "%s", scale.unit);
	table_add(table, "%s", pretty_percent(change.estimate).text);
	table_add(table, "%s%s%s", pretty_percent(change.low).text, isnan(change.low) ? "" : " to ",
		  pretty_percent(change.high).text);
	table_add(table, "%s", note_for(comparison, old, new, row_count));
}

struct listing_title listing_title(const struct assessment *assessment)
{
	const struct compared_runs *sides = assessment->comparison.sides;
	const char *old = sides[SIDE_OLD].path, *scene = assessment->scene;
	struct listing_title title;
	format_into(title.text, sizeof(title.text), "%.380s%s%.380s%s%s", sides[SIDE_NEW].path,
		    old ? " against " : "", old ? old : "", scene ? ", scene " : "",
		    scene ? scene : "");
	return title;
}

/* clang-format off */
#define COLUMNS(interval) \
	{ { "", false }, { "old", true }, { "new", true }, { "", false }, { "change", true }, \
	  { interval, true }, { "", false } }
/* clang-format on */

void listing_init(struct listing *listing, const struct comparison *comparison, bool in_full)
{
	static const struct table_column bare[] = COLUMNS(""), full[] = COLUMNS("95 % interval");
	static const struct table_column of_one_run[] = { { "metric", false }, { "value", true } };
	listing->metrics = (struct array){ 0 };
	array_for_each(struct map_entry *, entry, &comparison->metrics.entries) {
		if (in_full || is_headline(comparison, (*entry)->value))
			array_add_pointer(&listing->metrics, (*entry)->value);
	}
	listing->has_intervals = comparison_run_count(comparison, SIDE_OLD) >= MIN_RUNS &&
				 comparison_run_count(comparison, SIDE_NEW) >= MIN_RUNS;

	struct table *table = &listing->table;
	bool has_old = comparison->sides[SIDE_OLD].path;
	if (has_old)
		table_init(table, listing->has_intervals ? full : bare, ARRAY_LEN(full));
	else
		table_init(table, of_one_run, ARRAY_LEN(of_one_run));
	array_for_each(const struct compared_metric *, each, &listing->metrics) {
		const struct compared_metric *metric = *each;
		table_add(table, "%s", metric->name);
		if (has_old)
			add_change(table, comparison, metric,
				   array_count(&listing->metrics, void *));
		else
			table_add(table, "%s",
				  pretty_quantity(metric_value(metric, SIDE_NEW, 0), metric->unit)
					  .text);
	}
}

void listing_finish(struct listing *listing)
{
	table_finish(&listing->table);
	array_finish(&listing->metrics);
}

static struct pretty pretty_change(const struct judgement *judgement, double change)
{
	if (rule_is_relative(judgement->rule))
		return pretty_percent(change);
	struct pretty result;
	format_into(result.text, sizeof(result.text), "%s%s", change < 0 ? "" : "+",
		    pretty_quantity(change, judgement->metric->unit).text);
	return result;
}

static void word_headline(const struct judgement *judgement, char *text, size_t size)
{
	const struct compare_rule *rule = judgement->rule;
	const struct condition *condition = &rule->condition;
	const char *verb = condition->allows_equal ? "reach"
			   : condition->is_above   ? "go above"
						   : "go below";
	if (judgement->run_has_failed)
		format_into(text, size, "a run failed, and so does the rule %s", rule->text);
	else if (judgement->outcome == OUTCOME_CANNOT_TELL)
		format_into(text, size, "whether %s%s", rule->finding ? "there is " : "",
			    rule->text);
	else if (judgement->outcome == OUTCOME_FAIL)
		format_into(text, size, "%s", rule->text);
	else if (rule->finding)
		format_into(text, size, "no %s%s", rule->is_budget ? "" : "new ", rule->finding);
	else
		format_into(text, size, "%s%.*s did not %s %s",
			    rule->is_budget ? "" : "the change in ", (int)condition->subject_length,
			    condition->subject, verb, condition->amount);
	text_trim(text);
}

struct judgement_words listing_word_judgement(const struct judgement *judgement)
{
	static const char *const outcomes[] = {
		[OUTCOME_PASS] = "PASS",
		[OUTCOME_CANNOT_TELL] = "CANNOT TELL",
		[OUTCOME_FAIL] = "FAIL",
	};
	struct judgement_words words = { outcomes[judgement->outcome],
					 .reason = judgement->reason ? judgement->reason : "" };
	word_headline(judgement, words.headline, sizeof(words.headline));
	const struct interval *interval = &judgement->interval;
	if (!isnan(interval->low))
		format_into(words.figures, sizeof(words.figures),
			    "the change is %s, from %s to %s with %.3g %% confidence",
			    pretty_change(judgement, interval->estimate).text,
			    pretty_change(judgement, interval->low).text,
			    pretty_change(judgement, interval->high).text,
			    100 * judgement->confidence);
	else if (judgement->rule->is_budget && !isnan(interval->estimate))
		format_into(words.figures, sizeof(words.figures), "it is %s",
			    pretty_quantity(interval->estimate, judgement->metric->unit).text);
	return words;
}
