#include "daemon/recording/settings.h"

#include "base/clock.h"
#include "daemon/encoder/descriptor.h"

#define MAX_PATTERNS 1024
#define MAX_DURATION_NS (NS_PER_S * 86400 * 3650)
#define MIN_BUFFER_BYTES (INT64_C(1) << 14)
#define MAX_BUFFER_BYTES (INT64_C(1) << 30)
#define MAX_HISTORY_NS (3600 * NS_PER_S)

static bool check_ranges(const Gputap__Settings *settings, struct problem *problem)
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
	return true;
}

static bool add_rules(struct recording *recording, struct problem *problem)
{
	const Gputap__Watch *watch = recording->settings->watch;
	recording->rules.after_ns = watch ? watch->after_ns : 0;
	for (size_t i = 0; watch && i < watch->n_rules; i++) {
		if (!rules_add(&recording->rules, watch->rules[i], problem))
			return false;
	}
	array_for_each(const struct rule, rule, &recording->rules.rules) {
		if (rule->kind == RULE_COUNTER)
			selection_add_pattern(&recording->selection, rule->subject);
		recording->selection.needs_resets |= rule->kind == RULE_RESET;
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

/* Returns how many counters are chosen. */
static size_t try_selection(struct recording *recording, const struct array *devices,
			    bool *sees_resets)
{
	struct array choices = { 0 }, checks = { 0 };
	array_for_each(struct sampled_device *, device, devices) {
		if (!selection_has_gpu(&recording->selection, (*device)->gpu->id))
			continue;
		array_for_each(struct source *, source, &(*device)->gpu->sources)
			selection_choose(&recording->selection, *source, &choices);
	}
	array_for_each(const struct counter_choice, choice, &choices) {
		*sees_resets |= choice->source->reports_resets;
		if (!(choice->counter->spec.flags & COUNTER_PER_PROCESS))
			rules_bind(&recording->rules, &choice->counter->spec, &checks);
	}
	size_t count = array_count(&choices, struct counter_choice);
	array_finish(&choices);
	array_finish(&checks);
	return count;
}

bool settings_check(struct recording *recording, bool has_frames, struct problem *problem)
{
	const Gputap__Settings *settings = recording->settings;
	const struct array *devices = inventory_devices(recording->selection.inventory);
	if (!check_ranges(settings, problem) || !add_rules(recording, problem))
		return false;
	for (size_t i = 0; i < settings->n_gpus; i++) {
		if (!has_gpu(devices, settings->gpus[i]))
			return problem_set(problem, true, "there is no GPU %u; see `gputap list`",
					   settings->gpus[i]);
	}

	bool sees_resets = false;
	size_t counter_count = try_selection(recording, devices, &sees_resets);
	if (recording->selection.needs_resets && !sees_resets)
		return problem_set(problem, true,
				   "the rule \"reset\" could never fire, as no driver here tells "
				   "gputap of a reset; \"stall\" sees one that stops answering");
	const char *unmatched = selection_unmatched(&recording->selection);
	if (unmatched)
		return problem_set(
			problem, true,
			"no counter matches \"%.200s\"; see `gputap list` and `gputap doctor`",
			unmatched);
	array_for_each(const struct rule, rule, &recording->rules.rules) {
		if (rule->kind == RULE_COUNTER && !rule->is_bound)
			return problem_set(
				problem, true,
				"cannot use the rule \"%s\": the GPU has no such counter in "
				"\"%s\"; `gputap list` shows the units",
				rule->text, rule->unit);
	}

	bool awaits_frames = settings->expects_frames || rules_need_frames(&recording->rules);
	if (counter_count == 0 && !has_frames && !awaits_frames)
		return problem_set(problem, false,
				   "there is nothing to record: %s. Run `gputap doctor` to see why",
				   devices->size ? "no GPU has a readable counter"
						 : "no GPU was found");
	return true;
}
