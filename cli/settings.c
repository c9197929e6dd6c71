#include "cli/settings.h"

#include <errno.h>

#include "daemon/recording/rules.h"

const struct verb_option settings_options[] = {
	{ "duration", 'd', "D", "stop after this long, such as 10s or 20m" },
	{ "period", 'p', "D", "time between samples: 10ms, or down to 100us" },
	{ "counters", 'c', "GLOB,...", "which counters; `default` is the usual set" },
	{ "gpu", 0, "ID,...", "which GPUs, instead of all" },
	{ 0 },
};

bool settings_from_call(struct recording_options *options, const struct call *call,
			struct problem *problem)
{
	recording_options_init(options);
	array_for_each(const struct given_option, option, &call->options) {
		if (recording_options_set(options, option->name, option->value, problem) == -EINVAL)
			return false;
	}
	return true;
}

bool settings_have_frame_rule(const Gputap__Settings *settings)
{
	struct watch_rules rules = { 0 };
	for (size_t i = 0; settings->watch && i < settings->watch->n_rules; i++)
		rules_add(&rules, settings->watch->rules[i], &(struct problem){ 0 });
	bool has_frame_rule = rules_need_frames(&rules);
	rules_finish(&rules);
	return has_frame_rule;
}
