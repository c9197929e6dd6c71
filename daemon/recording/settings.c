#include "daemon/recording/settings.h"

#include <string.h>

#include "base/clock.h"

#define MAX_PATTERNS 1024
#define MAX_RULES 64
#define MAX_DURATION_NS (NS_PER_S * 86400 * 3650)
#define MIN_BUFFER_BYTES (INT64_C(1) << 14)
#define MAX_BUFFER_BYTES (INT64_C(1) << 30)
#define MAX_HISTORY_NS (3600 * NS_PER_S)

bool settings_check_ranges(const Gputap__Settings *settings, struct problem *problem)
{
	const Gputap__Watch *watch = settings->watch;
	size_t commas = 0;
	for (const char *at = settings->counters; at && *at; at++)
		commas += *at == ',';

	if (settings->period_ns < MIN_PERIOD_NS || settings->period_ns > MAX_PERIOD_NS)
		return problem_set(problem, true, "the period must be from 100us to 1h");
	if (settings->duration_ns < 0 || settings->duration_ns > MAX_DURATION_NS)
		return problem_set(problem, true, "the duration must be at most ten years");
	if (commas >= MAX_PATTERNS)
		return problem_set(problem, true, "more than %d counters are named", MAX_PATTERNS);
	if (watch && (watch->keep_ns <= 0 || watch->keep_ns > MAX_HISTORY_NS))
		return problem_set(problem, true,
				   "the time to keep must be above 0 and at most 1h");
	if (watch && (watch->after_ns < 0 || watch->after_ns > MAX_HISTORY_NS))
		return problem_set(problem, true, "the time after a trigger must be at most 1h");
	if (watch &&
	    (watch->buffer_bytes < MIN_BUFFER_BYTES || watch->buffer_bytes > MAX_BUFFER_BYTES))
		return problem_set(problem, true, "the buffer must be from 16K to 1G");
	if (watch && watch->n_rules > MAX_RULES)
		return problem_set(problem, true, "there are more than %d rules", MAX_RULES);
	return true;
}

static bool add_rules(struct counter_selection *selection, struct watch_rules *rules,
		      struct problem *problem)
{
	const Gputap__Watch *watch = selection->settings->watch;
	rules->after_ns = watch ? watch->after_ns : 0;
	for (size_t i = 0; watch && i < watch->n_rules; i++) {
		if (!rules_add(rules, watch->rules[i], problem))
			return false;
	}
	array_for_each(const struct watch_rule, rule, &rules->list) {
		if (rule->kind == RULE_COUNTER)
			selection_add_pattern(selection, rule->subject);
		selection->needs_resets |= rule->kind == RULE_RESET;
	}
	return true;
}

static bool has_gpu(const struct array *devices, uint32_t id)
{
	array_for_each(struct sampled_device *, device, devices) {
		if ((*device)->gpu->id == id)
			return true;
	}
	return false;
}

static struct problem *add_problem(struct array *problems)
{
	return array_add(problems, sizeof(struct problem));
}

static void find_missing_for_rule(const struct watch_rule *rule, const struct array *choices,
				  struct array *problems)
{
	bool sees_resets = false, has_name = false, has_unit = false;
	array_for_each(const struct counter_choice, choice, choices) {
		const struct counter_spec *spec = &choice->counter->spec;
		sees_resets |= choice->source->reports_resets;
		if (!(spec->flags & COUNTER_PER_PROCESS) &&
		    pattern_matches(rule->subject, spec->name)) {
			has_name = true;
			has_unit |= rule_unit_factor(rule, spec) != 0;
		}
	}
	if (rule->kind == RULE_RESET && !sees_resets)
		problem_set(
			add_problem(problems), true,
			"the rule \"reset\" could never fire, as no driver here tells gputap of "
			"a reset; \"stall\" sees one that stops answering");
	else if (rule->kind == RULE_COUNTER && !has_name)
		problem_set(
			add_problem(problems), true,
			"the rule \"%s\" cannot fire, as no counter matches \"%s\"; see `gputap "
			"list` and `gputap doctor`",
			rule->text, rule->subject);
	else if (rule->kind == RULE_COUNTER && !has_unit)
		problem_set(add_problem(problems), true,
			    "the rule \"%s\" cannot fire, as its counter is not in \"%s\"; `gputap "
			    "list` shows the units",
			    rule->text, rule->unit);
}

void settings_find_missing(struct counter_selection *selection, const struct watch_rules *rules,
			   bool has_frames, struct array *problems)
{
	const Gputap__Settings *settings = selection->settings;
	const struct array *devices = inventory_devices(selection->inventory);
	for (size_t i = 0; i < settings->n_gpus; i++) {
		if (!has_gpu(devices, settings->gpus[i]))
			problem_set(add_problem(problems), true,
				    "there is no GPU %u; see `gputap list`", settings->gpus[i]);
	}

	struct array choices = { 0 };
	selection_choose_all(selection, &choices);
	const char *unmatched = selection_unmatched(selection);
	array_for_each(const struct watch_rule, rule, &rules->list) {
		find_missing_for_rule(rule, &choices, problems);
		if (unmatched && rule->kind == RULE_COUNTER &&
		    strcmp(unmatched, rule->subject) == 0)
			unmatched = NULL;
	}
	if (unmatched)
		problem_set(add_problem(problems), true,
			    "no counter matches \"%.200s\"; see `gputap list` and `gputap doctor`",
			    unmatched);
	/* The system's counters only go with a GPU's, unless they are asked for. */
	bool has_counter = false;
	array_for_each(const struct counter_choice, choice, &choices)
		has_counter |= choice->source->gpu || settings->counters;
	if (!has_counter && !has_frames && !settings->expects_frames && !rules_need_frames(rules))
		problem_set(add_problem(problems), false,
			    "there is nothing to record: %s. Run `gputap doctor` to see why",
			    devices->size ? "no GPU has a readable counter" : "no GPU was found");
	array_finish(&choices);
}

bool settings_wait(const Gputap__Settings *settings)
{
	return settings->watch && settings->watch->waits;
}

bool settings_check(struct counter_selection *selection, struct watch_rules *rules, bool has_frames,
		    struct problem *problem)
{
	if (!settings_check_ranges(selection->settings, problem) ||
	    !add_rules(selection, rules, problem))
		return false;
	struct array missing = { 0 };
	if (!settings_wait(selection->settings))
		settings_find_missing(selection, rules, has_frames, &missing);
	bool has_all = missing.size == 0;
	if (!has_all)
		*problem = *(struct problem *)missing.data;
	array_finish(&missing);
	return has_all;
}
