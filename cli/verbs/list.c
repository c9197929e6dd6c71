#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "base/role.h"
#include "cli/output.h"
#include "cli/unlock.h"
#include "cli/verbs/ask.h"
#include "daemon/recording/selection.h"

/* A GPU with more shows only its defaults, until a group or a pattern is given. */
#define MOST_COUNTERS_IN_FULL 60

#define GROUP_NAMES "system, vertices, primitives, fragments, compute, memory or ray-tracing"

static const struct group {
	const char *name;
	uint32_t bit;
} groups[] = {
	{ "system", GROUP_SYSTEM },           { "vertices", GROUP_VERTICES },
	{ "primitives", GROUP_PRIMITIVES },   { "fragments", GROUP_FRAGMENTS },
	{ "compute", GROUP_COMPUTE },         { "memory", GROUP_MEMORY },
	{ "ray-tracing", GROUP_RAY_TRACING },
};

/* A counter may be in several, and is listed under the first. */
static const struct group *group_of(const Gputap__Counter *counter)
{
	for (const struct group *group = groups; group < groups + ARRAY_LEN(groups); group++) {
		if (counter->groups & group->bit)
			return group;
	}
	return groups;
}

static const struct group *find_group(const char *name)
{
	for (const struct group *group = groups; group < groups + ARRAY_LEN(groups); group++) {
		if (strcasecmp(name, group->name) == 0)
			return group;
	}
	return NULL;
}

static bool matches(const char *pattern, const Gputap__Counter *counter)
{
	if (strcasecmp(pattern, "default") == 0)
		return counter->is_default;
	return pattern_matches(pattern, counter->name) || strcasestr(counter->name, pattern) ||
	       strcasestr(counter->description, pattern);
}

static bool is_filtered(const struct call *call)
{
	return call->operand_count || call_option(call, "group");
}

static bool is_chosen(const struct call *call, const Gputap__Counter *counter)
{
	const char *group = call_option(call, "group");
	if (group && group_of(counter) != find_group(group))
		return false;
	for (size_t i = 0; i < call->operand_count; i++) {
		if (matches(call->operands[i], counter))
			return true;
	}
	return call->operand_count == 0;
}

static void print_group(const struct call *call, const Gputap__Gpu *gpu, const struct group *group)
{
	static const struct table_column columns[] = {
		{ "", false }, { "counter", false }, { "unit", false }, { "description", false }
	};
	bool is_short = !is_filtered(call) && gpu->n_counters > MOST_COUNTERS_IN_FULL;
	size_t left_out = 0;
	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	for (size_t i = 0; i < gpu->n_counters; i++) {
		const Gputap__Counter *counter = gpu->counters[i];
		if (group_of(counter) != group || !is_chosen(call, counter))
			continue;
		if (is_short && !counter->is_default) {
			left_out++;
			continue;
		}
		table_add(&table, "%s", counter->is_default ? "*" : "");
		table_add(&table, "%s%s", counter->is_per_process ? "process:" : "", counter->name);
		table_add(&table, "%s", counter->unit);
		table_add(&table, "%s", counter->description);
	}
	if (table_row_count(&table) || left_out)
		printf("\n%s:\n", group->name);
	if (table_row_count(&table))
		table_print_text(&table, "", stdout);
	if (left_out)
		printf("   %zu%s on request: gputap list --group %s\n", left_out,
		       table_row_count(&table) ? " more" : "", group->name);
	table_finish(&table);
}

static void print_for_people(const struct call *call, const Gputap__Gpu *gpu)
{
	output_gpu_heading(gpu, stdout);
	for (size_t i = 0; i < ARRAY_LEN(groups); i++)
		print_group(call, gpu, &groups[i]);
	if (gpu->n_obstacles || !gpu->n_counters)
		printf("\n%s is off; `gputap doctor` says why.\n",
		       gpu->n_counters ? "Something" : "Everything");
	putchar('\n');
}

static int print_for_programs(const struct call *call, const Gputap__Inventory *inventory)
{
	static const struct table_column columns[] = {
		{ "gpu_id", true },       { "gpu", false },         { "name", false },
		{ "unit", false },        { "default", true },      { "scope", false },
		{ "source", false },      { "description", false }, { "key", false },
		{ "group", false },       { "uuid", false },        { "driver_version", false },
		{ "memory_bytes", true },
	};
	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	for (size_t i = 0; i < inventory->n_gpus; i++) {
		const Gputap__Gpu *gpu = inventory->gpus[i];
		for (size_t j = 0; j < gpu->n_counters; j++) {
			const Gputap__Counter *counter = gpu->counters[j];
			if (!is_chosen(call, counter))
				continue;
			table_add(&table, "%u", gpu->id);
			table_add(&table, "%s", gpu->name);
			table_add(&table, "%s", counter->name);
			table_add(&table, "%s", counter->unit);
			table_add(&table, "%s", counter->is_default ? "true" : "false");
			table_add(&table, "%s", counter->is_per_process ? "process" : "device");
			table_add(&table, "%s", counter->source);
			table_add(&table, "%s", counter->description);
			table_add(&table, "%s", counter_key_of_name(counter->name).text);
			table_add(&table, "%s", group_of(counter)->name);
			output_add_gpu_facts(&table, gpu);
		}
	}
	return output_table(&table, call->format);
}

static bool chooses_any(const struct call *call, const Gputap__Inventory *inventory)
{
	for (size_t i = 0; i < inventory->n_gpus; i++) {
		for (size_t j = 0; j < inventory->gpus[i]->n_counters; j++) {
			if (is_chosen(call, inventory->gpus[i]->counters[j]))
				return true;
		}
	}
	return false;
}

static int print_inventory(const Gputap__Reply *reply, const struct call *call)
{
	const Gputap__Inventory *inventory = reply->inventory;
	if (!inventory)
		return EXIT_FAILURE;
	if (inventory->n_gpus == 0)
		log_info("no GPU was found; see `gputap doctor`");
	if (is_filtered(call) && !chooses_any(call, inventory)) {
		log_error("no counter matches; `gputap list '*'` shows them all");
		return EXIT_FAILURE;
	}
	if (call->format != FORMAT_TEXT)
		return print_for_programs(call, inventory);

	for (size_t i = 0; i < inventory->n_gpus; i++)
		print_for_people(call, inventory->gpus[i]);
	if (inventory->n_gpus)
		puts("* is recorded by default. Ask for others by name or pattern, with "
		     "--counters.");
	return EXIT_SUCCESS;
}

static int run(const struct call *call)
{
	const char *group = call_option(call, "group");
	if (group && !find_group(group))
		return call_mistake(call, "there is no group \"%s\", only " GROUP_NAMES, group);
	restore_switches(call);
	return ask_and_print(call, &REQUEST(LIST, list, true), print_inventory);
}

static const struct verb_option list_options[] = {
	{ "group", 0, "NAME", "only the counters of this group" },
	{ 0 },
};

const struct verb list_verb = {
	.name = "list",
	.operands = "[PATTERN...]",
	.max_operands = SIZE_MAX,
	.purpose = "List the GPUs and their counters",
	.details = "A pattern is a key, a glob such as '*bandwidth', or any part of a name or a\n"
		   "description. Without one, a GPU that has many counters shows its defaults.\n"
		   "A group is " GROUP_NAMES ".\n",
	.options = { list_options, daemon_options, root_options, format_options },
	.run = run,
};
