#include "metrics/compare/rule.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"

#define SHORT_RUN_RATIO 4

static bool ends_in(const struct compare_rule *rule, const char *word)
{
	size_t length = strlen(word);
	const char *end = rule->text + rule->name_length;
	return rule->name_length > length && *(end - length - 1) == '.' &&
	       strncasecmp(end - length, word, length) == 0;
}

static bool names_statistic(const struct compare_rule *rule)
{
	for (enum statistic i = 0; i < STAT_COUNT; i++) {
		if (ends_in(rule, statistic_names[i]))
			return true;
	}
	return ends_in(rule, "fps");
}

/* Returns NULL, or what is wrong with the text. */
static const char *parse(const char *text, struct compare_rule *rule)
{
	/* Names may hold anything, so the rule is read from its end. */
	text += strspn(text, " \t");
	const char *relation = text + strlen(text);
	while (relation > text && *relation != '<' && *relation != '>')
		relation--;
	if (relation == text)
		return "it takes a metric, < or >, and a change";
	*rule = (struct compare_rule){ text, (size_t)(relation - text),
				       .fails_above = *relation == '>' };
	while (rule->name_length > 0 && isspace((unsigned char)text[rule->name_length - 1]))
		rule->name_length--;

	const char *amount = relation + 1 + strspn(relation + 1, " \t");
	if (*amount == '=')
		return "it takes < or >, without =";
	char *unit;
	rule->threshold = strtod(amount, &unit);
	if (unit == amount || !isfinite(rule->threshold))
		return "the change is not a number";
	if (*amount != '+' && *amount != '-' && rule->threshold != 0)
		return "the threshold is a change from OLD, so it needs + or -";

	format_into(rule->unit, sizeof(rule->unit), "%s", unit + strspn(unit, " \t"));
	text_trim(rule->unit);
	if (!isalpha((unsigned char)rule->unit[0]) && rule->unit[0] != '/' && rule->unit[0] &&
	    !rule_is_relative(rule))
		return "only % or a unit may follow the number";
	if (!names_statistic(rule))
		return "a metric ends in .avg, .p50, .p95, .p99, .min, .max or .fps";
	return NULL;
}

bool rule_parse(const char *text, struct compare_rule *rule, struct problem *problem)
{
	const char *mistake = parse(text, rule);
	return !mistake ||
	       problem_set(problem, true, "'%.200s' is not a rule like 'frame.gpu.p95 > +3%%': %s",
			   text, mistake);
}

bool rule_is_relative(const struct compare_rule *rule)
{
	return strcmp(rule->unit, "%") == 0;
}

static int fold(char letter)
{
	return letter == '_' ? ' ' : tolower((unsigned char)letter);
}

/* Letter case does not count, and _ stands for a space. */
static bool starts_alike(const char *name, const char *typed, size_t length)
{
	size_t i = 0;
	while (i < length && name[i] && fold(name[i]) == fold(typed[i]))
		i++;
	return i == length;
}

static bool is_named_alike(const struct compare_rule *rule, const char *name)
{
	return name && strlen(name) == rule->name_length &&
	       starts_alike(name, rule->text, rule->name_length);
}

/* The very name comes first, then one that is alike, and then a counter's key. */
static const struct compared_metric *find_metric(const struct compare_rule *rule,
						 const struct comparison *comparison)
{
	const struct compared_metric *alike = NULL, *by_key = NULL;
	array_for_each(struct map_entry *, entry, &comparison->metrics.entries) {
		const struct compared_metric *metric = (*entry)->value;
		if (!by_key && is_named_alike(rule, metric->alias))
			by_key = metric;
		if (!is_named_alike(rule, metric->name))
			continue;
		if (memcmp(metric->name, rule->text, rule->name_length) == 0)
			return metric;
		alike = alike ? alike : metric;
	}
	return alike ? alike : by_key;
}

static bool is_of_frames(const struct compare_rule *rule)
{
	for (size_t i = 0; i < FRAME_KIND_COUNT; i++) {
		const char *word = frame_kind_name((enum frame_kind)i);
		if (starts_alike(rule->text, word, strlen(word)) && rule->text[strlen(word)] == '.')
			return true;
	}
	return false;
}

/* The threshold in the unit of the judgement's interval, or NaN if it is of another kind. */
static double threshold_for(const struct compare_rule *rule, const struct compared_metric *metric)
{
	double factor = rule_is_relative(rule) ? 1 : quantity_factor(rule->unit, metric->unit);
	return factor > 0 ? rule->threshold * factor : NAN;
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

/* Says what the rule lacks, other than a narrow enough interval, or returns NULL. */
static char *find_obstacle(const struct compare_rule *rule, const struct compared_metric *metric,
			   const struct comparison *comparison)
{
	int length = (int)rule->name_length;
	if (is_of_frames(rule) && comparison->has_several_programs)
		return xasprintf("several programs drew frames; name one, as in PROGRAM:%.*s",
				 length, rule->text);
	if (!metric)
		return xasprintf("no run has %.*s; --all lists the metrics", length, rule->text);
	if (isnan(threshold_for(rule, metric)))
		return xasprintf("%s is not measured in %s", metric->name, rule->unit);

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct compared_run *runs = comparison->sides[side].runs.data;
		for (size_t i = 0; i < comparison_run_count(comparison, side); i++) {
			if (isnan(metric_value(metric, side, i)))
				return xasprintf("%s lacks %s", runs[i].path, metric->name);
		}
	}
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		if (comparison_run_count(comparison, side) < MIN_RUNS)
			return xasprintf("it takes %d runs a side, and %s has %zu", MIN_RUNS,
					 comparison->sides[side].path,
					 comparison_run_count(comparison, side));
	}
	char *short_run = find_short_run(&comparison->sides[SIDE_OLD]);
	return short_run ? short_run : find_short_run(&comparison->sides[SIDE_NEW]);
}

struct judgement rule_judge(const struct compare_rule *rule, const struct comparison *comparison,
			    size_t rule_count)
{
	/* A rule errs only on one side of its interval, so two fit in the risk of one interval. */
	const struct compared_metric *metric = find_metric(rule, comparison);
	struct judgement judgement = {
		.rule = rule,
		.outcome = OUTCOME_CANNOT_TELL,
		.metric = metric,
		.confidence = 1 - (1 - CONFIDENCE) * 2 / (double)MAX(rule_count, 2),
		.interval = { NAN, NAN, NAN },
		.reason = find_obstacle(rule, metric, comparison),
	};
	if (!metric || judgement.reason)
		return judgement;

	judgement.interval = (rule_is_relative(rule) ? interval_of_change : interval_of_difference)(
		metric_spread(metric, SIDE_OLD), metric_spread(metric, SIDE_NEW),
		judgement.confidence);
	double threshold = threshold_for(rule, metric);
	double low = judgement.interval.low, high = judgement.interval.high;
	if (rule->fails_above ? low > threshold : high < threshold)
		judgement.outcome = OUTCOME_FAIL;
	else if (rule->fails_above ? high <= threshold : low >= threshold)
		judgement.outcome = OUTCOME_PASS;
	else if (isnan(low))
		judgement.reason = xstrdup("the old value is too close to 0 for a percentage");
	else
		judgement.reason = xstrdup("the interval holds the threshold; more runs narrow it");
	return judgement;
}

enum outcome worst_outcome(const struct array *judgements)
{
	enum outcome worst = OUTCOME_PASS;
	array_for_each(const struct judgement, judgement, judgements)
		worst = MAX(worst, judgement->outcome);
	return worst;
}
