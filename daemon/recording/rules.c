#include "daemon/recording/rules.h"

#include <math.h>

#include "base/quantity.h"
#include "daemon/recording/selection.h"

#define MAX_OVERDUE_FRAMES 1024

/* A user's latest frame that fired a rule before it ended. It must not hide another user's. */
struct overdue_frame {
	const struct watch_rule *rule;
	uint32_t uid;
	int64_t since_ns;
	int64_t fired_ns;
};

bool rules_add(struct watch_rules *rules, const char *text, struct problem *problem)
{
	struct watch_rule rule;
	if (!watch_rule_parse(&rule, text, problem))
		return false;
	array_append(&rules->list, &rule, sizeof(rule));
	return true;
}

void rules_finish(struct watch_rules *rules)
{
	array_finish(&rules->list);
	array_finish(&rules->overdue);
}

double rule_unit_factor(const struct watch_rule *rule, const struct counter_spec *counter)
{
	char unit[32];
	unit_format_packed(unit, sizeof(unit), counter->unit);
	return quantity_factor(rule->unit, unit);
}

void rules_bind(const struct watch_rules *rules, const struct counter_spec *counter, size_t index,
		struct array *checks)
{
	array_for_each(const struct watch_rule, rule, &rules->list) {
		if (rule->kind != RULE_COUNTER || !pattern_matches(rule->subject, counter->name))
			continue;
		double scale = rule_unit_factor(rule, counter);
		struct rule_check check = { rule, index, .threshold = scale * rule->threshold };
		if (scale != 0)
			array_append(checks, &check, sizeof(check));
	}
}

static bool passes(const struct watch_rule *rule, double value, double threshold)
{
	if (value == threshold)
		return rule->allows_equal;
	return rule->is_above == (value > threshold);
}

const struct watch_rule *rules_find(const struct watch_rules *rules, enum watch_rule_kind kind)
{
	array_for_each(const struct watch_rule, rule, &rules->list) {
		if (rule->kind == kind)
			return rule;
	}
	return NULL;
}

bool rule_needs_frames(const struct watch_rule *rule)
{
	return rule->kind == RULE_FRAME || rule->kind == RULE_FRAME_GPU;
}

bool rules_need_frames(const struct watch_rules *rules)
{
	return rules_find(rules, RULE_FRAME) || rules_find(rules, RULE_FRAME_GPU);
}

const struct watch_rule *rule_check_value(struct rule_check *check, double value, int64_t time_ns)
{
	if (isnan(value) || !passes(check->rule, value, check->threshold)) {
		check->since_ns = 0;
		check->has_fired &= isnan(value) != 0;
		return NULL;
	}
	if (!check->since_ns || time_ns < check->since_ns)
		check->since_ns = time_ns;
	if (check->has_fired || time_ns - check->since_ns < check->rule->for_ns)
		return NULL;
	check->has_fired = true;
	return check->rule;
}

static struct overdue_frame *find_overdue(const struct watch_rules *rules,
					  const struct watch_rule *rule, uint32_t uid)
{
	array_for_each(struct overdue_frame, overdue, &rules->overdue) {
		if (overdue->rule == rule && overdue->uid == uid)
			return overdue;
	}
	return NULL;
}

const struct watch_rule *rules_check_frame(const struct watch_rules *rules,
					   const struct frame *frame)
{
	int64_t end_ns = frame->cpu_begin_ns + frame->cpu_ns;
	int64_t wall_ns = MAX(frame->interval_ns, frame->cpu_ns), since_ns = end_ns - wall_ns;
	if (frame->pass_name || frame->is_secondary ||
	    (rules->excused_until_ns && since_ns <= rules->excused_until_ns))
		return NULL;
	array_for_each(const struct watch_rule, rule, &rules->list) {
		int64_t ns = rule->kind == RULE_FRAME ? MAX(wall_ns, frame->gpu_ns) : frame->gpu_ns;
		if (!rule_needs_frames(rule) || !passes(rule, (double)ns, rule->threshold))
			continue;
		/* A frame that fired while overdue fires again only if that incident misses its
		 * end. */
		const struct overdue_frame *overdue = find_overdue(rules, rule, frame->uid);
		if (!overdue || since_ns > overdue->since_ns ||
		    end_ns >= overdue->fired_ns + rules->after_ns)
			return rule;
	}
	return NULL;
}

const struct watch_rule *rules_check_unfinished(struct watch_rules *rules, uint32_t uid,
						int64_t since_ns, int64_t now_ns)
{
	array_for_each(const struct watch_rule, rule, &rules->list) {
		if (rule->kind != RULE_FRAME || since_ns <= rules->excused_until_ns ||
		    !passes(rule, (double)(now_ns - since_ns), rule->threshold))
			continue;
		struct overdue_frame *old = find_overdue(rules, rule, uid);
		if (old && since_ns <= old->since_ns)
			continue;
		if (!old &&
		    array_count(&rules->overdue, struct overdue_frame) == MAX_OVERDUE_FRAMES)
			old = rules->overdue.data;
		if (old)
			array_remove(&rules->overdue, old, sizeof(*old));
		struct overdue_frame overdue = { rule, uid, since_ns, now_ns };
		array_append(&rules->overdue, &overdue, sizeof(overdue));
		return rule;
	}
	return NULL;
}
