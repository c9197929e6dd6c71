#include "daemon/recording/selection.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

#define DEFAULT_PATTERN "default"

struct pattern {
	char *text;
	const char *glob; /* the text without its scope */
	bool takes_devices;
	bool takes_processes;
	bool has_matched;
	unsigned set; /* the block that it has chosen from, in the source at hand; or 0 */
};

static bool take_scope(struct pattern *pattern, const char *scope)
{
	if (strncasecmp(pattern->text, scope, strlen(scope)) != 0)
		return false;
	pattern->glob = text_trim(pattern->text + strlen(scope));
	return true;
}

void selection_add_pattern(struct counter_selection *selection, const char *pattern)
{
	struct pattern added = { .text = xstrdup(pattern) };
	added.glob = added.text;
	added.takes_devices = !take_scope(&added, "process:");
	added.takes_processes = !take_scope(&added, "device:");
	added.has_matched = strcasecmp(added.glob, DEFAULT_PATTERN) == 0;
	array_append(&selection->patterns, &added, sizeof(added));
}

void selection_init(struct counter_selection *selection, const Gputap__Settings *settings,
		    struct inventory *inventory)
{
	*selection = (struct counter_selection){ .settings = settings, .inventory = inventory };
	char *list = xstrdup(settings->counters ? settings->counters : ""), *rest = list;
	for (char *item; (item = strsep(&rest, ","));) {
		if (*(item = text_trim(item)))
			selection_add_pattern(selection, item);
	}
	free(list);
	if (!selection->patterns.size && !settings->n_counter_ids)
		selection_add_pattern(selection, DEFAULT_PATTERN);
}

void selection_finish(struct counter_selection *selection)
{
	array_for_each(struct pattern, pattern, &selection->patterns)
		free(pattern->text);
	array_finish(&selection->patterns);
}

static bool contains(const uint32_t *numbers, size_t count, uint32_t wanted)
{
	for (size_t i = 0; i < count; i++) {
		if (numbers[i] == wanted)
			return true;
	}
	return false;
}

bool selection_has_gpu(const struct counter_selection *selection, uint32_t gpu_id)
{
	const Gputap__Settings *settings = selection->settings;
	return !settings->n_gpus || contains(settings->gpus, settings->n_gpus, gpu_id);
}

bool pattern_matches(const char *pattern, const char *name)
{
	return strcasecmp(pattern, name) == 0 || fnmatch(pattern, name, FNM_CASEFOLD) == 0 ||
	       strcasecmp(pattern, counter_key_of_name(name).text) == 0;
}

static bool chooses(const struct pattern *pattern, struct source *source,
		    const struct counter *counter)
{
	bool is_per_process = counter->spec.flags & COUNTER_PER_PROCESS;
	if (!(is_per_process ? pattern->takes_processes : pattern->takes_devices))
		return false;
	if (counter->spec.flags & COUNTER_RAW)
		return source_add_raw_counter(source, pattern->glob) == counter;
	if (strcasecmp(pattern->glob, DEFAULT_PATTERN) == 0)
		return counter->spec.flags & COUNTER_DEFAULT;
	if (strcmp(pattern->glob, "*") == 0)
		return !(counter->spec.flags & COUNTER_OUTSIDE_ALL);
	return pattern_matches(pattern->glob, counter->spec.name);
}

/* Only one COUNTER_SET can be on, so a glob keeps to the first in which it matches a counter. */
static bool keeps_to_one_set(struct pattern *pattern, const struct source *source,
			     const struct counter *counter)
{
	const struct counter_block *blocks = source->blocks.data;
	array_for_each(const unsigned, input, &counter->formula.inputs) {
		unsigned block = source_input(source, *input)->block;
		if (!block || blocks[block - 1].capacity != COUNTER_SET)
			continue;
		if (pattern->set && pattern->set != block)
			return false;
		pattern->set = block;
	}
	return true;
}

/* Whether reading the counter limits what other recordings can have. */
static bool takes_hardware(const struct source *source, const struct counter *counter)
{
	array_for_each(const unsigned, input, &counter->formula.inputs) {
		if (source_input(source, *input)->block)
			return true;
	}
	return source->is_fixed_while_open;
}

static struct counter_choice choice_of(struct counter_selection *selection,
				       const struct source *source, const struct counter *counter)
{
	struct counter_choice choice = { source, counter, 0 };
	if (source->gpu && !(counter->spec.flags & COUNTER_PER_PROCESS))
		choice.id = inventory_counter_id(selection->inventory, source->gpu->id,
						 counter->spec.name);
	return choice;
}

void selection_choose(struct counter_selection *selection, struct source *source,
		      struct array *choices)
{
	const Gputap__Settings *settings = selection->settings;
	array_for_each(struct pattern, pattern, &selection->patterns) {
		source_add_raw_counter(source, pattern->glob);
		pattern->set = 0;
	}

	size_t size_before = choices->size;
	array_for_each(struct counter *, item, &source->counters) {
		struct counter_choice choice = choice_of(selection, source, *item);
		bool is_chosen = choice.id && contains(settings->counter_ids,
						       settings->n_counter_ids, choice.id);
		array_for_each(struct pattern, pattern, &selection->patterns) {
			if (chooses(pattern, source, *item) &&
			    keeps_to_one_set(pattern, source, *item))
				is_chosen = pattern->has_matched = true;
		}
		if (is_chosen && !(settings->spares_hardware && takes_hardware(source, *item)))
			array_append(choices, &choice, sizeof(choice));
	}

	if (selection->needs_resets && source->reports_resets && source->counters.size &&
	    choices->size == size_before) {
		const struct counter *first = *(struct counter **)source->counters.data;
		struct counter_choice choice = choice_of(selection, source, first);
		array_append(choices, &choice, sizeof(choice));
	}
}

void selection_choose_all(struct counter_selection *selection, struct array *choices)
{
	array_for_each(struct sampled_device *, device, inventory_devices(selection->inventory)) {
		if (!selection_has_gpu(selection, (*device)->gpu->id))
			continue;
		array_for_each(struct source *, source, &(*device)->gpu->sources)
			selection_choose(selection, *source, choices);
	}
	struct sampled_device *system = inventory_system(selection->inventory);
	for (size_t i = 0; system && i < system->source_count; i++)
		selection_choose(selection, system->sources[i].source, choices);
}

const char *selection_unmatched(const struct counter_selection *selection)
{
	array_for_each(const struct pattern, pattern, &selection->patterns) {
		if (!pattern->has_matched)
			return pattern->text;
	}
	return NULL;
}
