#include "metrics/compare/judgement.h"

#include "metrics/analyses/analyses.h"

#define SHORT_RUN_RATIO 4

/* The threshold in the unit of the judgement's interval, or NaN if it is of another kind. */
static double threshold_for(const struct compare_rule *rule, const struct compared_metric *metric)
{
	double factor =
		rule_is_relative(rule) ? 1 : quantity_factor(rule->condition.unit, metric->unit);
	return factor > 0 ? rule->condition.threshold * factor : NAN;
}

static char *find_failed_run(const struct compared_runs *side)
{
	array_for_each(const struct compared_run, run, &side->runs) {
		if (run->setup.failure)
			return xasprintf("in %s, %s", run->path, run->setup.failure);
	}
	return NULL;
}

/* A run that died early may have only its quick first frames, which would pass for a good run. */
static char *find_short_run(const struct compared_runs *side)
{
	size_t count = array_count(&side->runs, struct compared_run);
	array_for_each(const struct compared_run, run, &side->runs) {
		size_t longer = 0;
		array_for_each(const struct compared_run, other, &side->runs)
			longer += other->duration_ns / SHORT_RUN_RATIO > run->duration_ns;
		if (2 * longer > count)
			return xasprintf("%s lasts only %s, under a quarter as long as most of %s",
					 run->path, pretty_duration(run->duration_ns).text,
					 side->path);
	}
	return NULL;
}

/* Says why no rule can be judged on a side's runs, or returns NULL. */
static char *find_flaw(const struct comparison *comparison, enum side side)
{
	const struct compared_runs *runs = &comparison->sides[side];
	array_for_each(const struct compared_run, run, &runs->runs) {
		if (run->setup.is_cut_short)
			return xasprintf("%s is cut short", run->path);
	}
	if (comparison_odd_run(comparison, side, SETUP_GPU) ||
	    comparison_odd_run(comparison, side, SETUP_RENDERER))
		return xasprintf("the runs of %s are from different GPUs", runs->path);
	char *failure = find_failed_run(runs);
	return failure ? failure : find_short_run(runs);
}

static char *find_lack_of_frames(const struct compared_runs *side)
{
	array_for_each(const struct compared_run, run, &side->runs) {
		if (!run->has_rate)
			return xasprintf("%s has too few frames", run->path);
	}
	return NULL;
}

static char *find_lack_of_metric(const struct compare_rule *rule,
				 const struct compared_metric *metric,
				 const struct comparison *comparison)
{
	int length = (int)rule->condition.subject_length;
	if (rule_is_of_frames(rule) && comparison->has_several_programs)
		return xasprintf("several programs drew frames; name one, as in PROGRAM:%.*s",
				 length, rule->text);
	if (!metric)
		return xasprintf("no run has %.*s; --all%s lists the metrics", length, rule->text,
				 rule->is_budget ? " --format markdown" : "");
	if (isnan(threshold_for(rule, metric)))
		return xasprintf("%s is not measured in %s", metric->name, rule->condition.unit);

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct compared_run *runs = comparison->sides[side].runs.data;
		for (size_t i = 0; i < comparison_run_count(comparison, side); i++) {
			if (isnan(metric_value(metric, side, i)))
				return xasprintf("%s lacks %s", runs[i].path, metric->name);
		}
	}
	return NULL;
}

/* Says what the rule lacks, other than a narrow enough interval, or returns NULL. */
static char *find_obstacle(const struct judgement *judgement, const struct comparison *comparison)
{
	const struct compare_rule *rule = judgement->rule;
	char *obstacle = NULL;
	if (!rule->finding)
		obstacle = find_lack_of_metric(rule, judgement->metric, comparison);
	else if (analyses_need_frames(rule->finding))
		obstacle = find_lack_of_frames(&comparison->sides[SIDE_NEW]);
	for (enum side side = 0; !obstacle && side < SIDE_COUNT; side++) {
		size_t count = comparison_run_count(comparison, side);
		obstacle = !rule->is_budget && count < MIN_RUNS
				   ? xasprintf("it takes %d runs a side, and %s has %zu", MIN_RUNS,
					       comparison->sides[side].path, count)
				   : find_flaw(comparison, side);
	}
	return obstacle;
}

/* One run's finding may be chance, so it takes most of the new runs, and a minority of the old. */
static void judge_finding(struct judgement *judgement, const struct comparison *comparison)
{
	struct finding_count count = comparison_count_finding(comparison, judgement->rule->finding);
	if (judgement->rule->is_budget) {
		judgement->outcome = count.in_new ? OUTCOME_FAIL : OUTCOME_PASS;
		return;
	}
	if (count.in_new * count.old_runs <= count.in_old * count.new_runs)
		judgement->outcome = OUTCOME_PASS;
	else if (2 * count.in_new > count.new_runs && 2 * count.in_old < count.old_runs)
		judgement->outcome = OUTCOME_FAIL;
	judgement->reason = xasprintf("%zu of %zu old runs have it, and %zu of %zu new",
				      count.in_old, count.old_runs, count.in_new, count.new_runs);
}

static void judge_budget(struct judgement *judgement)
{
	double value = judgement->interval.estimate = metric_value(judgement->metric, SIDE_NEW, 0);
	bool holds = condition_holds(&judgement->rule->condition, value,
				     threshold_for(judgement->rule, judgement->metric));
	judgement->outcome = holds ? OUTCOME_FAIL : OUTCOME_PASS;
}

static void judge_change(struct judgement *judgement)
{
	const struct compare_rule *rule = judgement->rule;
	const struct compared_metric *metric = judgement->metric;
	struct spread old = metric_spread(metric, SIDE_OLD), new = metric_spread(metric, SIDE_NEW);
	judgement->interval = rule_is_relative(rule)
				      ? interval_of_change(old, new, judgement->confidence)
				      : interval_of_difference(old, new, judgement->confidence);
	double threshold = threshold_for(rule, metric);
	bool at_low = condition_holds(&rule->condition, judgement->interval.low, threshold);
	bool at_high = condition_holds(&rule->condition, judgement->interval.high, threshold);
	if (isnan(judgement->interval.low))
		judgement->reason = xstrdup("the old value is too close to 0 for a percentage");
	else if (at_low != at_high)
		judgement->reason =
			xstrdup("the interval holds the threshold; more runs narrow it");
	else
		judgement->outcome = at_low ? OUTCOME_FAIL : OUTCOME_PASS;
}

struct judgement rule_judge(const struct compare_rule *rule, const struct comparison *comparison,
			    size_t rule_count)
{
	/* Bonferroni's correction. A rule uses one side of its interval, so it counts as half. */
	double confidence = 1 - (1 - CONFIDENCE) * 2 / (double)MAX(rule_count, 2);
	struct judgement judgement = {
		.rule = rule,
		.outcome = OUTCOME_CANNOT_TELL,
		.metric = rule->finding ? NULL : rule_find_metric(rule, comparison),
		.confidence = rule->finding || rule->is_budget ? NAN : confidence,
		.interval = { NAN, NAN, NAN },
		.reason = find_failed_run(&comparison->sides[SIDE_NEW]),
	};
	if (judgement.reason) {
		judgement.outcome = OUTCOME_FAIL;
		judgement.run_has_failed = true;
		return judgement;
	}
	judgement.reason = find_obstacle(&judgement, comparison);
	if (judgement.reason)
		return judgement;
	if (rule->finding)
		judge_finding(&judgement, comparison);
	else if (judgement.metric && rule->is_budget)
		judge_budget(&judgement);
	else if (judgement.metric)
		judge_change(&judgement);
	return judgement;
}
