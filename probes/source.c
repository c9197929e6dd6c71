#include "probes/source.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "base/parse.h"
#include "base/util.h"
#include "probes/absence.h"

struct definition {
	char *name;
	struct formula formula;
};

struct source *source_create_in(struct array *sources, const char *name,
				const struct source_ops *ops, void *data)
{
	struct source *source = xcalloc(1, sizeof(*source));
	*source = (struct source){ .name = name, .ops = ops, .data = data, .siblings = sources };
	array_add_pointer(sources, source);
	return source;
}

void source_free_data(struct source *source)
{
	free(source->data);
}

static void counter_destroy(struct counter *counter)
{
	free((char *)counter->spec.name);
	free((char *)counter->spec.description);
	free((char *)counter->spec.formula);
	formula_finish(&counter->formula);
	free(counter);
}

void source_destroy(struct source *source)
{
	if (!source)
		return;
	if (source->ops->destroy)
		source->ops->destroy(source);
	array_remove_pointer(source->siblings, source);

	array_for_each(struct counter *, counter, &source->counters)
		counter_destroy(*counter);
	array_for_each(struct definition, definition, &source->names) {
		free(definition->name);
		formula_finish(&definition->formula);
	}
	array_finish(&source->names);
	array_finish(&source->counters);
	array_finish(&source->blocks);
	array_finish(&source->inputs);
	free(source);
}

void sources_finish(struct array *sources)
{
	/* Last first, because a later source may borrow from an earlier one. */
	for (size_t i = array_count(sources, struct source *); i > 0; i--)
		source_destroy(((struct source **)sources->data)[i - 1]);
	array_finish(sources);
}

static void define(struct source *source, const char *name, struct formula formula)
{
	struct definition definition = { xstrdup(name), formula };
	array_append(&source->names, &definition, sizeof(definition));
}

static void define_input(struct source *source, const char *name, unsigned index)
{
	struct formula formula;
	formula_init_input(&formula, index);
	define(source, name, formula);
}

static const struct formula *look_up(const void *scope, const char *name)
{
	const struct source *source = scope;
	array_for_each(const struct definition, definition, &source->names) {
		if (definition->name[0] == name[0] && strcmp(definition->name, name) == 0)
			return &definition->formula;
	}
	return NULL;
}

static bool compile(const struct source *source, const char *text, struct formula *formula)
{
	int error = formula_init(formula, text, look_up, source);
	if (error == -EINVAL)
		log_error("gputap bug: %s has the malformed formula \"%s\"", source->name, text);
	return error == 0;
}

int source_add_input(struct source *source, const char *name, struct source_input input)
{
	unsigned index = (unsigned)array_count(&source->inputs, struct source_input);
	if (index == SOURCE_MAX_INPUTS)
		return -ENOSPC;
	array_append(&source->inputs, &input, sizeof(input));
	if (name)
		define_input(source, name, index);
	return (int)index;
}

unsigned source_add_block(struct source *source, struct counter_block block)
{
	array_append(&source->blocks, &block, sizeof(block));
	return (unsigned)array_count(&source->blocks, struct counter_block);
}

bool source_define(struct source *source, const char *name, const char *text)
{
	struct formula formula;
	if (!compile(source, text, &formula)) {
		if (source->absences)
			absences_pass_on(
				source->absences, text,
				(struct role_absence){ .source = source->name, .name = name });
		return false;
	}
	define(source, name, formula);
	return true;
}

void source_define_number(struct source *source, const char *name, double number)
{
	struct formula formula;
	formula_init_number(&formula, number);
	define(source, name, formula);
}

static struct counter *find_counter(const struct source *source, const char *name, uint32_t flags)
{
	array_for_each(struct counter *, counter, &source->counters) {
		const struct counter_spec *spec = &(*counter)->spec;
		bool same_scope = !((spec->flags ^ flags) & COUNTER_PER_THREAD);
		if (same_scope && strcasecmp(spec->name, name) == 0)
			return *counter;
	}
	return NULL;
}

static bool is_taken(const struct source *source, const struct counter_spec *spec)
{
	array_for_each(struct source *, other, source->siblings) {
		if ((*other)->reports_changes == source->reports_changes &&
		    find_counter(*other, spec->name, spec->flags))
			return true;
	}
	return false;
}

static struct counter *add_counter(struct source *source, const struct counter_spec *spec)
{
	struct formula formula;
	enum role role = role_of_name(spec->name);
	if (is_taken(source, spec))
		return NULL;
	if (!compile(source, spec->formula, &formula)) {
		if (source->absences && role != ROLE_NONE && !(spec->flags & COUNTER_PER_PROCESS))
			absences_pass_on(
				source->absences, spec->formula,
				(struct role_absence){ .role = role, .source = source->name });
		return NULL;
	}

	struct counter *counter = xcalloc(1, sizeof(*counter));
	*counter = (struct counter){ *spec, formula, role,
				     .peak = spec->unit == UNIT_PERCENT ? 100 : 0 };
	counter->spec.name = xstrdup(spec->name);
	counter->spec.description = xstrdup(spec->description);
	counter->spec.formula = xstrdup(spec->formula);
	array_add_pointer(&source->counters, counter);
	return counter;
}

size_t source_add_counters(struct source *source, const struct counter_spec *specs, size_t count)
{
	size_t added = 0;
	for (size_t i = 0; i < count; i++)
		added += add_counter(source, &specs[i]) != NULL;
	return added;
}

void source_set_peak(struct source *source, const char *counter_name, double peak)
{
	struct counter *counter = find_counter(source, counter_name, 0);
	if (counter)
		counter->peak = peak;
}

const struct counter *source_add_raw_counter(struct source *source, const char *name)
{
	const char *dot = strrchr(name, '.');
	int64_t index;
	if (!source->ops->add_raw || strncasecmp(name, "raw.", 4) != 0 || dot == name + 3 ||
	    !parse_integer(dot + 1, &index) || index < 0 || index > INT_MAX)
		return NULL;

	/* Block names reach the probe in capitals, however they were typed. */
	char block[32], canonical[64], input_name[32], formula[48];
	format_into(block, sizeof(block), "%.*s", (int)(dot - name - 4), name + 4);
	for (char *letter = block; *letter; letter++)
		*letter = (char)toupper((unsigned char)*letter);
	format_into(canonical, sizeof(canonical), "raw.%s.%d", block, (int)index);

	const struct counter *known = find_counter(source, canonical, 0);
	int input = known ? -EEXIST : source->ops->add_raw(source, block, (unsigned)index);
	if (input < 0)
		return known;

	format_into(input_name, sizeof(input_name), "input_%d", input);
	format_into(formula, sizeof(formula), "%s / t", input_name);
	define_input(source, input_name, (unsigned)input);
	struct counter_spec spec = {
		canonical,        "A hardware counter, chosen by block and index.",
		PER(UNIT_SECOND), GROUP_SYSTEM,
		formula,          COUNTER_RAW,
	};
	return add_counter(source, &spec);
}
