#include "daemon/options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "base/quantity.h"
#include "daemon/recording/watch_rule.h"

void recording_options_init(struct recording_options *options)
{
	*options = (struct recording_options){
		.settings = GPUTAP__SETTINGS__INIT,
		.watch = GPUTAP__WATCH__INIT,
	};
}

void recording_options_finish(struct recording_options *options)
{
	free(options->settings.counters);
	array_finish(&options->gpus);
	array_finish(&options->rules);
}

static bool set_duration(protobuf_c_boolean *is_set, int64_t *ns, const char *name,
			 const char *value, struct problem *problem)
{
	*is_set = parse_duration(value, ns);
	if (!*is_set)
		return problem_set(problem, true,
				   "%s \"%.80s\" is not a time such as 100us, 10ms, 1.5s or 20m",
				   name, value);
	return *ns > 0 || strcmp(name, "after") == 0 ||
	       problem_set(problem, true, "%s must be above 0", name);
}

static void add_counters(struct recording_options *options, const char *value)
{
	char *earlier = options->settings.counters;
	options->settings.counters = earlier ? xasprintf("%s,%s", earlier, value) : xstrdup(value);
	free(earlier);
}

static bool add_gpus(struct recording_options *options, const char *value, struct problem *problem)
{
	char *list = xstrdup(value), *rest = list;
	bool is_valid = true;
	for (const char *item; is_valid && (item = strsep(&rest, ","));) {
		int64_t id = 0;
		is_valid = parse_integer(item, &id) && id >= 0 && id <= UINT32_MAX;
		*(uint32_t *)array_add(&options->gpus, sizeof(uint32_t)) = (uint32_t)id;
	}
	free(list);
	options->settings.gpus = options->gpus.data;
	options->settings.n_gpus = array_count(&options->gpus, uint32_t);
	return is_valid ||
	       problem_set(problem, true, "gpu \"%.80s\" is not a list of ids such as 0,2", value);
}

static bool add_rule(struct recording_options *options, const char *value, struct problem *problem)
{
	array_add_pointer(&options->rules, value);
	options->watch.rules = options->rules.data;
	options->watch.n_rules = array_count(&options->rules, char *);
	return watch_rule_parse(&(struct watch_rule){ 0 }, value, problem);
}

int recording_options_set(struct recording_options *options, const char *name, const char *value,
			  struct problem *problem)
{
	Gputap__Settings *settings = &options->settings;
	Gputap__Watch *watch = &options->watch;
	bool is_valid = true;
	if (strcmp(name, "duration") == 0)
		is_valid = set_duration(&settings->has_duration_ns, &settings->duration_ns, name,
					value, problem);
	else if (strcmp(name, "period") == 0)
		is_valid = set_duration(&settings->has_period_ns, &settings->period_ns, name, value,
					problem);
	else if (strcmp(name, "counters") == 0)
		add_counters(options, value);
	else if (strcmp(name, "gpu") == 0)
		is_valid = add_gpus(options, value, problem);
	else if (strcmp(name, "keep") == 0)
		is_valid = set_duration(&watch->has_keep_ns, &watch->keep_ns, name, value, problem);
	else if (strcmp(name, "after") == 0)
		is_valid =
			set_duration(&watch->has_after_ns, &watch->after_ns, name, value, problem);
	else if (strcmp(name, "buffer") == 0)
		is_valid = (watch->has_buffer_bytes = parse_size(value, &watch->buffer_bytes)) ||
			   problem_set(problem, true, "buffer \"%.80s\" is not a size such as 64M",
				       value);
	else if (strcmp(name, "on") == 0)
		is_valid = add_rule(options, value, problem);
	else
		return -ENOENT;

	if (watch->has_keep_ns || watch->has_after_ns || watch->has_buffer_bytes || watch->n_rules)
		settings->watch = watch;
	return is_valid ? 0 : -EINVAL;
}
