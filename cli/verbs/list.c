#include <stdlib.h>

#include "base/log.h"
#include "base/role.h"
#include "cli/output.h"
#include "cli/unlock.h"
#include "cli/verbs/ask.h"

static void print_for_people(const Gputap__Gpu *gpu)
{
	static const struct table_column columns[] = {
		{ "", false },     { "counter", false },     { "key", false },
		{ "unit", false }, { "description", false },
	};
	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	for (size_t i = 0; i < gpu->n_counters; i++) {
		const Gputap__Counter *counter = gpu->counters[i];
		table_add(&table, "%s", counter->is_default ? "*" : "");
		table_add(&table, "%s%s", counter->is_per_process ? "process:" : "", counter->name);
		table_add(&table, "%s", counter_key_of_name(counter->name).text);
		table_add(&table, "%s", counter->unit);
		table_add(&table, "%s", counter->description);
	}
	output_gpu_heading(gpu);
	if (gpu->n_counters)
		table_print_text(&table, "", stdout);
	if (gpu->n_obstacles || !gpu->n_counters)
		printf("   %s is off; `gputap doctor` says why.\n",
		       gpu->n_counters ? "Something" : "Everything");
	putchar('\n');
	table_finish(&table);
}

static int print_for_programs(const Gputap__Inventory *inventory, enum output_format format)
{
	static const struct table_column columns[] = {
		{ "gpu_id", true },  { "gpu", false },         { "name", false },
		{ "unit", false },   { "default", true },      { "scope", false },
		{ "source", false }, { "description", false }, { "key", false },
	};
	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	for (size_t i = 0; i < inventory->n_gpus; i++) {
		const Gputap__Gpu *gpu = inventory->gpus[i];
		for (size_t j = 0; j < gpu->n_counters; j++) {
			const Gputap__Counter *counter = gpu->counters[j];
			table_add(&table, "%u", gpu->id);
			table_add(&table, "%s", gpu->name);
			table_add(&table, "%s", counter->name);
			table_add(&table, "%s", counter->unit);
			table_add(&table, "%s", counter->is_default ? "true" : "false");
			table_add(&table, "%s", counter->is_per_process ? "process" : "device");
			table_add(&table, "%s", counter->source);
			table_add(&table, "%s", counter->description);
			table_add(&table, "%s", counter_key_of_name(counter->name).text);
		}
	}
	return output_table(&table, format);
}

static int print_inventory(const Gputap__Reply *reply, const struct call *call)
{
	const Gputap__Inventory *inventory = reply->inventory;
	if (!inventory)
		return EXIT_FAILURE;
	if (inventory->n_gpus == 0)
		log_info("no GPU was found; see `gputap doctor`");
	if (call->format != FORMAT_TEXT)
		return print_for_programs(inventory, call->format);

	for (size_t i = 0; i < inventory->n_gpus; i++)
		print_for_people(inventory->gpus[i]);
	if (inventory->n_gpus)
		puts("* is recorded by default.");
	return EXIT_SUCCESS;
}

static int run(const struct call *call)
{
	restore_switches(call);
	return ask_and_print(call, &REQUEST(LIST, list, true), print_inventory);
}

const struct verb list_verb = {
	.name = "list",
	.purpose = "List the GPUs and their counters",
	.options = { daemon_options, root_options, format_options },
	.run = run,
};
